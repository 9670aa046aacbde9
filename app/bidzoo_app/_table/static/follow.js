// Follows a game at a real table. The browser keeps the events, and the server plays them again.

import { post, Refusal, upload } from "./api.js";
import { Board, Log } from "./board.js";
import { button, download, el, field, markFaults, panel, select, show } from "./dom.js";
import { adviceBox, figures } from "./hint.js";
import { markAdvised, moveButtons } from "./moves.js";
import { optionFields, usualOptions } from "./options.js";
import { piece } from "./pieces.js";
import { typable } from "./position.js";
import { keep, recall } from "./storage.js";

const HOW = "Tap what happens at your table, from the deal on. At your turn, the coach names its move.";
const ABANDON = "Give up the game that is being followed?";
const RECALLED_STEPS = 6;
const MAX_NAME_LETTERS = 12;

export function followScreen({ menu, id, draw, signal }) {
  const game = menu.games.find(({ name }) => name === id);
  if (!game?.followable) throw new Refusal("There is no advice at this address.");
  const diary = new Diary(game, menu);
  const home = el("a.button", { href: "#" }, "To the start screen");
  const restart = () => {
    if (diary.steps.length && !confirm(ABANDON)) return;
    diary.write(null);
    open();
  };
  const open = () => {
    diary.read();
    if (!diary.steps) return draw("Advice", home, setup(game, menu, diary, open));
    const follower = new Follower(diary);
    draw(`${game.title}: advice`, [button("Another game", restart), home], follower.node);
    return follower.tell(diary.steps);
  };
  addEventListener("storage", ({ key }) => key === diary.key && open(), { signal }); // Another tab.
  return open();
}

/** What the browser keeps: the `table`, and each step's `event` and `label`, or no `steps` yet. */
class Diary {
  #game;
  #usual;
  #colours;

  constructor(game, menu) {
    this.#game = game.name;
    this.key = `bidzoo.followed ${game.name} ${game.version}`;
    const names = menu.colours.map(() => "");
    this.#usual = { num_players: game.num_players, options: usualOptions(game), names };
    this.#colours = menu.colours;
  }

  read() {
    Object.assign(this, JSON.parse(recall(this.key) ?? "null") ?? { table: this.#usual, steps: null });
  }

  write(steps) {
    this.steps = steps;
    keep(this.key, JSON.stringify({ table: this.table, steps }));
  }

  /** The game after these steps, as the server works it out. */
  played(steps) {
    const { num_players, options, names } = this.table;
    const opponents = names.map((name, seat) => name.trim() || this.#colours[seat]).slice(1, num_players);
    const events = steps.map(({ event }) => event);
    return post("followed", { game: this.#game, num_players, options, opponents, events });
  }
}

function setup(game, menu, diary, open) {
  const { table } = diary;
  const rules = optionFields(game, table);
  const [names, problem] = [el("div.fields"), el("p.problem", { role: "alert" })];
  const nameField = (seat) => {
    const oninput = ({ target }) => (table.names[seat] = target.value);
    const attributes = { value: table.names[seat], placeholder: menu.colours[seat], oninput };
    return field(seat > 1 ? "Then" : "On your left", el("input", { ...attributes, maxlength: MAX_NAME_LETTERS }));
  };
  const resize = (count) => {
    table.num_players = Number(count);
    show(names, Array.from({ length: table.num_players - 1 }, (_, place) => nameField(place + 1)));
  };
  resize(table.num_players);
  const counts = select(game.players.map((n) => [n, n]), table.num_players, resize);
  const midway = el("a", { href: `#position/${game.name}` }, "type in the position");
  const onsubmit = async (event) => {
    event.preventDefault();
    const { error } = await diary.played([]).catch((error) => ({ error }));
    show(problem, error?.message);
    if (error) return markFaults(event.target, rules.namedIn(error.message));
    diary.write([]);
    open();
  };
  return el(
    "form.panel.setup.alone",
    { "aria-label": "The real table", onsubmit, onchange: rules.refresh, oninput: rules.refresh },
    el("header", {}, el("h2", {}, game.title)),
    el("p", {}, HOW, typable(game) && [" If the game has begun, ", midway, "."]),
    el("div.fields", {}, rules.editions, field("Players", counts)),
    rules.terms,
    names,
    rules.houseRules,
    el("footer", {}, problem, el("button.button.primary", {}, "Follow this game")),
  );
}

class Follower {
  #board = new Board();
  #log = new Log();
  #prompt = el("h2", { "aria-live": "polite" });
  #undo = button("Undo", () => this.tell(this.#diary.steps.slice(0, -1)));
  #last = el("p.last");
  #answers = el("div.answers");
  #coach = el("div.aside");
  #diary;
  #busy = false;

  constructor(diary) {
    this.#diary = diary;
    // It stands above the felt, whose height changes, so that its buttons keep their places.
    const pad = el(
      "section.panel.pad.undoable",
      { "aria-label": "What happens" },
      el("header", {}, this.#prompt, this.#undo),
      this.#last,
      this.#answers,
    );
    const side = el("div.side", {}, this.#coach, this.#log.node);
    this.node = el("div.room", {}, el("div.main", {}, pad, this.#board.node), side);
    this.#board.node.hidden = true;
  }

  /** Makes these the steps of the game, once the server has played them. */
  async tell(steps) {
    if (this.#busy) return;
    this.#busy = true;
    const { error, ...state } = await this.#diary.played(steps).catch((error) => ({ error }));
    this.#busy = false;
    if (!this.node.isConnected) return;
    if (error) return show(this.#last, el("bdi.problem", { role: "alert" }, error.message));
    this.#diary.write(steps);
    this.#undo.disabled = !steps.length;
    const latest = steps.slice(-RECALLED_STEPS).map(({ label }) => label);
    show(this.#last, el("bdi", {}, latest.join(" · ")));
    this.#draw(state);
  }

  #draw(state) {
    const { frames, sighting, question, hint } = state;
    const frame = frames.at(-1);
    this.#board.node.hidden = !frame;
    if (frame) this.#board.draw(state, sighting ? { ...frame, mover: undefined } : frame, 0);
    this.#log.reset(frames);
    const invitation = el("p.quiet", {}, "At your turn, the figures behind the advice stand here.");
    show(this.#coach, panel("coach", "Coach", hint ? figures(hint) : invitation));
    const hadFocus = this.#answers.contains(document.activeElement);
    if (sighting) this.#askWhatCame(sighting);
    else if (question) this.#askWhatWasDone(state.names[frame.mover], question, hint);
    else this.#offerRecord(state);
    if (hadFocus) this.#answers.querySelector(".advised, button")?.focus({ preventScroll: true });
  }

  #add(step) {
    return this.tell([...this.#diary.steps, step]);
  }

  #askWhatCame({ prompt, pieces }) {
    const key = (data) => {
      if (data.action === null) return piece({ ...data, faint: true });
      const onclick = () => this.#add({ event: data.action, label: data.label });
      return piece(data, { type: "button", "data-action": data.action, onclick });
    };
    show(this.#prompt, prompt);
    show(this.#answers, el("div.pieces", {}, pieces.map(key)));
  }

  #askWhatWasDone(name, { prompt, moves }, hint) {
    const play = ({ action, label }) => this.#add({ event: action, label: `${name}: ${label}` });
    show(this.#prompt, hint ? prompt : `What did ${name} do?`);
    show(this.#answers, moveButtons(moves, play), hint && adviceBox(hint));
    if (hint) markAdvised(this.#answers, hint);
  }

  #offerRecord({ verdict, record, file_name }) {
    const file = new File([JSON.stringify(record)], file_name);
    const review = async () => (location.hash = `replay/${(await upload(file)).table}/review=true`);
    const buttons = [button("Review the game", review, "primary"), button("Download the record", () => download(file))];
    show(this.#prompt, verdict);
    show(this.#answers, el("div.moves", {}, buttons));
  }
}
