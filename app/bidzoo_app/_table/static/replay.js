// The replay viewer: any turn of a record, from one seat's view or with everything shown.

import { get } from "./api.js";
import { Board, Log } from "./board.js";
import { button, el, field, select, show } from "./dom.js";
import { onKeys, passingKeys } from "./input.js";
import { linger, RECAP } from "./pace.js";
import { remarkOn, reviewPanel } from "./review.js";
import { afterwards, topBar } from "./tools.js";

// The server sends frames in runs. A run starts this far back, so that the log has a past.
const LOOK_BACK = 250;
const UNFINISHED = "The record ends here, before the game was over.";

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
  const remark = el("p.remark", { role: "status" });
  const oninput = () => jump(slider.valueAsNumber);
  const slider = el("input", { type: "range", max: state.turn, "aria-label": "Turn", oninput });
  const toggle = button("Play", () => (playing ? jump(view.turn) : run()), "primary");

  /** Shows the view after a change, or with `recap` how the round before its turn came out. */
  async function update(change, recap = false) {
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
    const frame = past.pop();
    if (recap) board.recap(state, frame, seat);
    else board.draw(state, frame, seat);
    log.reset(past);
    log.add(frame.lines.slice(0, recap ? frame.recap.told : Infinity));
    show(remark, turn === state.turn && !state.verdict ? UNFINISHED : remarkOn(id, seat, turn));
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
      if (state.frames.find((frame) => frame.turn === turn)?.recap) {
        await update({ turn }, true);
        await linger(RECAP);
        if (playing !== mine) return;
      }
      await update({ turn });
      if (turn === state.turn) return pause();
      await linger(1, 60);
      if (playing !== mine || signal.aborted) return;
    }
  }

  async function showDecision(turn) {
    await jump(turn);
    remark.scrollIntoView({ block: "nearest" });
    board.node.scrollIntoView({ block: "nearest" }); // On a phone, the review lies far below it.
  }

  function sitAt(seat) {
    show(coach, reviewPanel(id, game, state, seat, signal, showDecision));
    show(extras, afterwards(id, state, seat));
    return update({ seat });
  }

  const step = (sign, label, turn) => {
    const onclick = () => jump(turn());
    return el("button.button.step", { "aria-label": label, title: label, onclick }, sign);
  };
  const [back, on] = [() => view.turn - 1, () => view.turn + 1];
  const starts = () => state.frames.filter((frame) => frame.recap).map((frame) => frame.turn);
  const lastRound = () => starts().findLast((turn) => turn < view.turn) ?? state.frames[0].turn;
  const nextRound = () => starts().find((turn) => turn > view.turn) ?? state.frames.at(-1).turn;
  const who = (name, seat) => [seat, name === "You" ? name : `${name}: ${state.labels[seat]}`];
  const seats = passingKeys(select(state.names.map(who), view.seat, (seat) => sitAt(Number(seat))));
  const onchange = ({ target }) => update({ reveal: target.checked });
  const reveal = el("input", { type: "checkbox", checked: view.reveal, onchange });
  const tray = el(
    "section.panel.tray.player",
    { "aria-label": "Replay" },
    remark,
    el("div.moves", {}, step("«", "To the start", () => 0), step("‹", "Back", back), toggle,
      step("›", "Forward", on), step("»", "To the end", () => state.turn)),
    el("div.moves.timeline", {}, slider, counter),
    el("div.moves", {}, field("View of", seats), el("label.field", {}, reveal, "Show everything")),
    extras,
  );
  const keys = { ArrowLeft: back, ArrowRight: on, ArrowUp: lastRound, ArrowDown: nextRound };
  for (const [key, turn] of Object.entries(keys)) onKeys({ [key]: () => jump(turn()) }, signal);
  const columns = [el("div.main", {}, board.node, tray), el("div.side", {}, coach, log.node)];
  draw(`${game.title}: replay`, topBar(game, state), el("div.room", {}, columns));
  await sitAt(view.seat);
}
