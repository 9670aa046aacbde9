// The coach's hint: one piece of advice, and the figures behind it. A click on either plays a move.

import { el, note, percent } from "./dom.js";

const MARKS = { advised: ["★", "advised"], equal: ["≈", "about equal"], worse: [] };

/** The advice comes first, in a box of its own that may be made `floating`. */
export function hintView({ advice, comparison, moves, method, warning }, play) {
  const advised = moves.find(({ grade }) => grade === "advised");
  const [gist, ...rest] = advice.split(/(?=,)/);
  const offer = el(
    "div.offer",
    { tabindex: -1 },
    el(
      "button.advice",
      { type: "button", onclick: () => play(advised.action) },
      el("span", {}, el("b", {}, gist), rest),
      el("span.quiet", {}, comparison),
      el("small", {}, "Play it ›"),
    ),
    el("button.hide", { type: "button", onclick: () => offer.classList.remove("floating") }, "Hide"),
  );
  return [offer, warning && el("p.note.warning", {}, warning), figures(moves, play), note(method)];
}

/** A row for each move. With `play(action)`, the rows are buttons. */
export function figures(moves, play) {
  const meter = (share) => el("td", {}, el("span.meter", { "--share": share }, percent(share)));
  const row = ({ action, label, chance, probability, grade }) => {
    const [sign, meaning] = MARKS[grade];
    const mark = el("i", sign ? { role: "img", "aria-label": meaning, title: meaning } : {}, sign);
    const name = el("th", { scope: "row" }, el(play ? "button" : "span", {}, mark, label));
    const onclick = play && (() => play(action));
    return el(`tr.${grade}`, { onclick }, name, meter(chance), meter(probability));
  };
  const titles = ["Move", "Chance of winning", "Coach plays it"];
  const head = el("thead", {}, el("tr", {}, titles.map((text) => el("th", { scope: "col" }, text))));
  return el("table.hint", {}, head, el("tbody", {}, moves.map(row)));
}
