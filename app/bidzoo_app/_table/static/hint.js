// The coach's hint: one piece of advice, and the figures behind it. A click on either plays a move.

import { el, note, percent } from "./dom.js";

const MARKS = { advised: ["★", "advised"], equal: ["≈", "about equal"], worse: [] };

export function hintView({ advice, comparison, moves, method, warning }, play) {
  const advised = moves.filter(({ grade }) => grade === "advised");
  const onclick = () => play(drawn(advised).action);
  const [gist, ...rest] = advice.split(/(?=,)/);
  const invitation = advised.length > 1 ? "Draw one for me" : "Play it";
  const meter = (share) => el("td", {}, el("span.meter", { "--share": share }, percent(share)));
  const row = ({ action, label, chance, probability, grade }) => {
    const [sign, meaning] = MARKS[grade];
    const mark = el("i", sign ? { role: "img", "aria-label": meaning, title: meaning } : {}, sign);
    const name = el("th", { scope: "row" }, el("button", { type: "button" }, mark, label));
    return el(`tr.${grade}`, { onclick: () => play(action) }, name, meter(chance), meter(probability));
  };
  const titles = ["Move", "Chance of winning", "Coach plays it"];
  const head = el("thead", {}, el("tr", {}, titles.map((text) => el("th", { scope: "col" }, text))));
  return [
    el(
      "button.advice",
      { type: "button", onclick },
      el("span", {}, el("b", {}, gist), rest),
      el("span.quiet", {}, comparison),
      el("small", {}, `${invitation} ›`),
    ),
    warning && el("p.note.warning", {}, warning),
    el("table.hint", {}, head, el("tbody", {}, moves.map(row))),
    note(method),
  ];
}

/** One of the moves, each as often as the coach plays it. */
function drawn(moves) {
  let left = Math.random() * moves.reduce((sum, move) => sum + move.probability, 0);
  return moves.find((move) => (left -= move.probability) < 0) ?? moves[0];
}
