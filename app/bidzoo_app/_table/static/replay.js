// The replay viewer: any turn of a record, from one seat's view or with everything shown.

import { get } from "./api.js";
import { Board, Log } from "./board.js";
import { reviewPanel } from "./coach.js";
import { button, el, field, onKeys, select, show } from "./dom.js";
import { linger, pacePicker, RECAP } from "./pace.js";
import { afterwards, usualTools } from "./play.js";

// The server sends frames in runs. A run starts this far back, so that the log has a past.
const LOOK_BACK = 250;

export async function replayScreen({ menu, id, query, draw, signal }) {
  let state = await get(`tables/${id}`, { first: 0 });
  if (state.live) return location.replace(`#table/${id}`);
  const game = menu.games.find(({ name }) => name === state.game);
  const within = (value, most) => Math.min(Math.max(Math.trunc(value) || 0, 0), most);
  const view = {
    turn: within(query.get("turn"), state.turn),
    seat: within(query.get("seat") ?? state.seat, state.names.length - 1),
    reveal: query.get("reveal") === "true",
  };
  let loaded = `${state.seat} false`;
  let request = 0;
  let playing = null;

  const [board, log] = [new Board(), new Log()];
  const [coach, extras, counter] = [el("div.aside"), el("div.moves.extras"), el("output")];
  const oninput = () => jump(slider.valueAsNumber);
  const slider = el("input", { type: "range", max: state.turn, "aria-label": "Turn", oninput });
  const toggle = button("Play", () => (playing ? pause() : run()), "primary");

  async function update(change) {
    Object.assign(view, change);
    const { turn, seat, reveal } = view;
    const mine = ++request;
    const has = state.frames[0].turn <= turn && turn <= state.frames.at(-1).turn;
    if (!has || loaded !== `${seat} ${reveal}`) {
      const first = Math.max(turn - LOOK_BACK, 0);
      const answer = await get(`tables/${id}`, { first, seat, reveal });
      if (mine !== request) return;
      [state, loaded] = [answer, `${seat} ${reveal}`];
    }
    if (signal.aborted) return;
    const past = state.frames.filter((frame) => frame.turn <= turn);
    board.draw(state, past.at(-1), seat);
    log.reset(past);
    slider.value = turn;
    show(counter, `Turn ${turn} of ${state.turn}`);
    remember();
  }

  // Browsers refuse a flood of address changes, such as a dragged slider would make.
  let timer;
  function remember() {
    clearTimeout(timer);
    const address = `#replay/${id}/${new URLSearchParams(view)}`;
    timer = setTimeout(() => signal.aborted || history.replaceState(null, "", address), 350);
  }

  function pause() {
    playing = null;
    show(toggle, "Play");
  }

  function jump(turn) {
    pause();
    return update({ turn: within(turn, state.turn) });
  }

  async function run() {
    const mine = (playing = {});
    show(toggle, "Pause");
    for (let turn = view.turn < state.turn ? view.turn + 1 : 0; ; turn += 1) {
      const recap = state.frames.find((frame) => frame.turn === turn)?.recap;
      if (recap) {
        board.recap(recap);
        await linger(RECAP);
        if (playing !== mine) return;
      }
      await update({ turn });
      if (turn === state.turn) return pause();
      await linger(1, 60);
      if (playing !== mine || signal.aborted) return;
    }
  }

  function sitAt(seat) {
    show(coach, state.verdict && reviewPanel(id, game, seat, signal, jump));
    show(extras, afterwards(id, game, seat));
    return update({ seat });
  }

  const step = (sign, label, turn) => {
    const onclick = () => jump(turn());
    return el("button.button.step", { "aria-label": label, title: label, onclick }, sign);
  };
  const [back, on] = [() => view.turn - 1, () => view.turn + 1];
  const seats = select([...state.names.entries()], view.seat, (seat) => sitAt(Number(seat)));
  const onchange = ({ target }) => update({ reveal: target.checked });
  const reveal = el("input", { type: "checkbox", checked: view.reveal, onchange });
  const tray = el(
    "section.panel.tray.player",
    { "aria-label": "Replay" },
    el("div.moves", {}, step("«", "To the start", () => 0), step("‹", "Back", back), toggle,
      step("›", "Forward", on), step("»", "To the end", () => state.turn)),
    el("div.moves.timeline", {}, slider, counter),
    el("div.moves", {}, field("View of", seats), el("label.field", {}, reveal, "Show everything")),
    extras,
  );
  onKeys({ ArrowLeft: () => jump(back()), ArrowRight: () => jump(on()) }, signal);
  const columns = [el("div.main", {}, board.node, tray), el("div.side", {}, coach, log.node)];
  draw(`${game.title}: replay`, [pacePicker(), ...usualTools(game)], el("div.room", {}, columns));
  await sitAt(view.seat);
}
