// A game in play. The server has already made the opponents' moves; this shows them one by one.

import { get, post, Refusal, watch } from "./api.js";
import { Board, Log } from "./board.js";
import { el, inSight, note, panel, show, toast } from "./dom.js";
import { adviceBox, adviceLine, figures } from "./hint.js";
import { onKeys } from "./input.js";
import { markAdvised, moveAttributes, moveButtons } from "./moves.js";
import { linger, RECAP, SECRET_CHOICE } from "./pace.js";
import { reviewPanel } from "./review.js";
import { afterwards, topBar } from "./tools.js";

export async function playScreen({ menu, id, draw, signal }) {
  const state = await get(`tables/${id}`);
  if (!state.live && !state.verdict) return location.replace(`#replay/${id}`);
  const game = menu.games.find(({ name }) => name === state.game);
  const table = new Table(id, state.no_coach, signal);
  draw(game.title, topBar(game, state), table.node);
  if (state.live && state.stand_ins) toast(state.stand_ins);
  await table.open(state);
}

class Table {
  #board = new Board();
  #log = new Log();
  #tray = el("section.panel.tray", { "aria-label": "Your move", tabindex: -1 });
  #advice = el("div", { "aria-live": "polite", tabindex: -1 });
  #coach = el("div.aside");
  #id;
  #noCoach;
  #signal;
  #state;
  #asked = false;
  #cutOff = false;

  constructor(id, noCoach, signal) {
    [this.#id, this.#noCoach, this.#signal] = [id, noCoach, signal];
    const main = el("div.main", {}, this.#board.node, this.#tray);
    this.node = el("div.room", {}, main, el("div.side", {}, this.#coach, this.#log.node));
    const [back, on] = [() => this.#shiftFocus(-1), () => this.#shiftFocus(1)];
    const h = () => this.#hint({ byKey: true });
    onKeys({ ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, h }, signal);
    watch(id, signal, (news) => this.#hear(news));
  }

  /** Shows a game as it stands, but from the deal if the person has yet to make a move. */
  async open(state) {
    const [first, ...rest] = state.frames;
    const notes = [state.stand_ins, ...state.warnings].map(note);
    show(this.#coach, panel("coach", "Coach", this.#advice, notes));
    this.node.classList.remove("stale");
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
      const told = frame.recap?.told ?? 0;
      if (frame.recap) {
        this.#log.add(frame.lines.slice(0, told));
        this.#board.recap(state, frame, state.seat);
        this.#prompt(frame.recap.centre.detail);
        await linger(RECAP);
      }
      this.#log.add(frame.lines.slice(told));
      if (this.#signal.aborted) return;
      shown = frame;
    }
    this.#settle(state, shown);
  }

  #wait() {
    this.#asked = false;
    for (const control of this.node.querySelectorAll(".main button")) control.disabled = true;
    const invitation = "On your turn, Hint shows what the coach would do, and why.";
    show(this.#advice, el("p.quiet", {}, this.#noCoach ?? invitation));
  }

  #prompt(text) {
    show(this.#tray, el("p.quiet", {}, text));
  }

  #settle(state, frame) {
    this.#state = { ...state, frames: [frame] };
    this.#wait();
    if (state.question) return this.#ask(state, frame);
    this.#board.draw(state, frame, state.seat);
    if (state.problem) return this.#stop(state.problem);
    const replay = el("a.button", { href: `#replay/${this.#id}` }, "Watch the replay");
    const review = reviewPanel(this.#id, state, state.seat, this.#signal);
    const more = afterwards(this.#id, state, state.seat);
    show(this.#tray, el("div.moves", {}, review.opener, replay, more));
    show(this.#coach, review.node);
  }

  #ask(state, frame) {
    const left = new Map(state.question.moves.map((move) => [move.action, move]));
    const play = (move) => this.#play(move);
    const playable = (action) => {
      const move = left.get(action);
      return left.delete(action) ? moveAttributes(move, play) : null;
    };
    this.#board.draw(state, frame, state.seat, playable);
    const asking = { type: "button", "aria-label": "Ask for a hint", onclick: () => this.#hint() };
    show(
      this.#tray,
      el("h2", {}, state.question.prompt),
      !this.#noCoach && el("button.button.ask", asking, "Hint"),
      moveButtons([...left.values()], play),
    );
    this.#asked = true;
    if (document.activeElement === document.body) this.#tray.focus({ preventScroll: true });
    this.#tray.scrollIntoView({ block: "nearest" });
  }

  /** Says why the game cannot go on. */
  #stop(problem) {
    this.#wait();
    this.node.classList.add("stale");
    const leave = el("a.button.primary", { href: "#" }, "To the start screen");
    show(this.#tray, el("p.problem", { role: "alert" }, problem), leave);
  }

  #moves() {
    return [...this.node.querySelectorAll("[data-action]:enabled")];
  }

  #shiftFocus(step) {
    const moves = this.#moves();
    const at = moves.indexOf(document.activeElement);
    moves.at(at < 0 ? Math.min(step, 0) : (at + step) % moves.length)?.focus();
    return moves.length > 0;
  }

  async #play({ action }) {
    if (!this.#asked) return;
    this.#wait();
    this.#board.node.scrollIntoView({ block: "nearest" }); // On a phone, a hint's rows lie below.
    const { turn, frames } = this.#state;
    try {
      const state = await post(`tables/${this.#id}/moves`, { turn, action });
      await this.#unfold(state, frames[0], state.frames);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await this.#catchUp(error.message);
    }
  }

  /** While the person thinks, another tab may play on, or the server may stop or come back. */
  #hear({ turn, error }) {
    if (!this.#asked && !this.#cutOff) return false;
    if (error || this.#cutOff) this.#catchUp();
    else if (turn > this.#state.turn) this.#catchUp("The game has moved on in another tab.");
    return true;
  }

  /** Shows the game as the server has it, with a message, or else why that cannot be done. */
  async #catchUp(message) {
    this.#wait();
    this.#cutOff = false;
    try {
      const latest = await get(`tables/${this.#id}`);
      if (message) toast(message);
      await this.open(latest);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#cutOff = !error.status;
      if (this.#tray.querySelector(".problem")?.textContent !== error.message) this.#stop(error.message);
    }
  }

  /** Shows the coach's advice. After a click the focus stops short of it, or a second Enter would play it. */
  async #hint({ byKey } = {}) {
    const ask = this.#tray.querySelector(".ask:enabled:not([aria-busy])");
    if (!ask) return;
    show(ask, "Thinking…").setAttribute("aria-busy", true);
    show(this.#advice, el("p.quiet", {}, "Thinking…"));
    const [state, focused] = [this.#state, document.activeElement];
    const asked = post(`tables/${this.#id}/hint`, { turn: state.turn }, { quiet: true });
    const { error, ...hint } = await asked.catch((error) => ({ error }));
    show(ask, "Hint").removeAttribute("aria-busy");
    if (!this.#asked || state !== this.#state) return;
    if (error) return this.#catchUp(error.message);
    const play = (move) => this.#play(move);
    const box = adviceBox(hint, play);
    show(this.#advice, box, figures(hint, play));
    const advised = markAdvised(this.node, hint);
    if (document.activeElement === focused) (byKey ? box : this.#advice).focus({ preventScroll: true });
    if (inSight(box)) return;
    // On a phone it takes the place of the prompt, where it covers nothing.
    this.#tray.firstChild.replaceWith(adviceLine(hint));
    advised.scrollIntoView({ block: "nearest", inline: "center" });
    this.#tray.scrollIntoView({ block: "nearest" });
  }
}
