// A game in play. The server has already made the rivals' moves; this shows them one by one.

import { get, post, Refusal } from "./api.js";
import { Board, Log } from "./board.js";
import { hintTable, reviewPanel } from "./coach.js";
import { button, el, onKeys, panel, show, toast } from "./dom.js";
import { helpButton } from "./help.js";
import { linger, pacePicker, RECAP, SECRET_CHOICE } from "./pace.js";

export async function playScreen({ menu, id, draw, signal }) {
  const state = await get(`tables/${id}`);
  if (!state.live && !state.verdict) return location.replace(`#replay/${id}`);
  const game = menu.games.find(({ name }) => name === state.game);
  const table = new Table(id, game, signal);
  draw(game.title, [pacePicker(), ...usualTools(game)], table.node);
  await table.open(state);
}

export function usualTools(game) {
  return [helpButton(game), el("a.button", { href: "#" }, "New game")];
}

/** What can be done with a deal that has no secrets left. */
export function afterwards(id, game, seat) {
  const again = async () => {
    location.hash = `table/${(await post(`tables/${id}/again`, { seat })).table}`;
  };
  const file = { href: `api/tables/${id}/record`, download: `${game.name}.json` };
  return [button("Play this deal again", again), el("a.button", file, "Download the record")];
}

class Table {
  #board = new Board();
  #log = new Log();
  #tray = el("section.panel.tray", { "aria-label": "Your move", tabindex: -1 });
  #advice = el("div", { "aria-live": "polite" });
  #coach = el("div.aside");
  #id;
  #game;
  #signal;
  #state;
  #asked = false;

  constructor(id, game, signal) {
    [this.#id, this.#game, this.#signal] = [id, game, signal];
    const main = el("div.main", {}, this.#board.node, this.#tray);
    this.node = el("div.room", {}, main, el("div.side", {}, this.#coach, this.#log.node));
    const [back, on] = [() => this.#shiftFocus(-1), () => this.#shiftFocus(1)];
    onKeys({ ArrowLeft: back, ArrowRight: on, h: () => this.#hint() }, signal);
  }

  /** Shows a game as it stands, but from the deal if the person has yet to make a move. */
  async open(state) {
    const [first, ...rest] = state.frames;
    const warnings = state.warnings.map((text) => el("p.note", {}, text));
    show(this.#coach, panel("coach", "Coach", this.#advice, warnings));
    if (state.frames.slice(0, -1).some((frame) => frame.mover === state.seat)) {
      this.#log.reset(state.frames);
      return this.#settle(state, state.frames.at(-1));
    }
    this.#log.reset([first]);
    await this.#unfold(state, first, rest);
  }

  async #unfold(state, shown, frames) {
    this.#wait();
    for (const frame of frames) {
      if (shown.mover !== state.seat) {
        this.#board.draw(state, shown, state.seat);
        const news = shown.lines.at(-1)?.text ?? "";
        this.#prompt(`${news} ${state.names[shown.mover]} is choosing…`);
        await linger(shown.secret ? SECRET_CHOICE : 1);
      }
      this.#log.add(frame);
      if (frame.recap) {
        this.#board.recap(frame.recap);
        this.#prompt(frame.recap.detail);
        await linger(RECAP);
      }
      if (this.#signal.aborted) return;
      shown = frame;
    }
    this.#settle(state, shown);
  }

  #wait() {
    this.#asked = false;
    for (const move of this.#moves()) move.disabled = true;
    show(this.#advice, el("p.quiet", {}, this.#game.no_coach ?? "Ask for a hint on your turn."));
  }

  #prompt(text) {
    show(this.#tray, el("p.quiet", {}, text));
  }

  #settle(state, frame) {
    this.#state = { ...state, frames: [frame] };
    this.#wait();
    if (state.question) return this.#ask(state, frame);
    this.#board.draw(state, frame, state.seat);
    if (state.problem) return show(this.#tray, el("p.problem", { role: "alert" }, state.problem));
    const replay = el("a.button", { href: `#replay/${this.#id}` }, "Watch the replay");
    show(this.#tray, el("div.moves", {}, replay, afterwards(this.#id, this.#game, state.seat)));
    show(this.#coach, reviewPanel(this.#id, this.#game, state.seat, this.#signal));
  }

  #ask(state, frame) {
    const left = new Map(state.question.moves.map((move) => [move.action, move]));
    const playable = (action) => {
      const move = left.get(action);
      return left.delete(action) ? this.#moveAttributes(move) : null;
    };
    this.#board.draw(state, frame, state.seat, playable);
    const control = (move) =>
      move.chip
        ? el("button.chip", this.#moveAttributes(move), move.chip)
        : el("button.move", this.#moveAttributes(move), move.label, el("small", {}, move.detail));
    const controls = left.size > 0 && el("div.moves", {}, [...left.values()].map(control));
    show(this.#tray, el("h2", {}, state.question.prompt), controls);
    this.#asked = true;
    if (!this.#game.no_coach) show(this.#advice, button("Ask for a hint", () => this.#hint()));
    if (document.activeElement === document.body) this.#tray.focus({ preventScroll: true });
  }

  #moveAttributes({ action, label, detail }) {
    // The second half of a double click must not land on the next turn's button.
    const onclick = (event) => event.detail < 2 && this.#play(action);
    const name = detail ? `${label}: ${detail}` : label;
    return { type: "button", "data-action": action, "aria-label": name, onclick };
  }

  #moves() {
    return [...this.node.querySelectorAll("[data-action]")];
  }

  #shiftFocus(step) {
    const moves = this.#moves();
    const at = moves.indexOf(document.activeElement);
    moves.at(at < 0 ? Math.min(step, 0) : (at + step) % moves.length)?.focus();
  }

  async #play(action) {
    if (!this.#asked) return;
    this.#wait();
    this.#board.node.scrollIntoView({ block: "nearest" }); // On a phone, a hint scrolls it away.
    const { turn, frames } = this.#state;
    try {
      const state = await post(`tables/${this.#id}/moves`, { turn, action });
      await this.#unfold(state, frames[0], state.frames);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      toast(error.message);
      const latest = await get(`tables/${this.#id}`).catch(() => null);
      await (latest ? this.open(latest) : this.#settle(this.#state, frames[0]));
    }
  }

  async #hint() {
    if (!this.#asked || this.#game.no_coach) return;
    const { turn } = this.#state;
    show(this.#advice, el("p.quiet", {}, "Thinking…"));
    const hint = await post(`tables/${this.#id}/hint`, { turn }).catch((error) => {
      show(this.#advice, button("Ask for a hint", () => this.#hint()));
      throw error;
    });
    if (!this.#asked || turn !== this.#state.turn) return;
    if (this.#state.warnings.includes(hint.warning)) hint.warning = null;
    show(this.#advice, hintTable(hint));
    this.#advice.scrollIntoView({ block: "nearest" });
  }
}
