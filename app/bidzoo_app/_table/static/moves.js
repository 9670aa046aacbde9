// A question's moves as buttons.

import { el } from "./dom.js";

/** What makes a button or a piece call `play(move)`. */
export function moveAttributes(move, play) {
  const name = move.detail ? `${move.label}: ${move.detail}` : move.label;
  const marks = { "data-action": move.action, "data-label": move.label };
  return { type: "button", ...marks, "aria-label": name, onclick: () => play(move) };
}

/** Marks and returns the button within `node` that makes the hint's move. */
export function markAdvised(node, { advised }) {
  const button = node.querySelector(`[data-label="${CSS.escape(advised.label)}"]`);
  button.classList.add("advised");
  return button;
}

/** Actions with one label, such as rolling either of two equal dice, share a button. */
export function moveButtons(actions, play) {
  const moves = actions.filter((move) => move === actions.find(({ label }) => label === move.label));
  const chip = (move) => el("button.chip", moveAttributes(move, play), move.chip);
  const plain = (move) =>
    el("button.move", moveAttributes(move, play), move.label, el("small", {}, move.detail));
  const chips = el("div.chips", {}, moves.filter((move) => move.chip).map(chip));
  return el("div.moves", {}, moves.filter((move) => !move.chip).map(plain), chips);
}
