// Draws the pieces that scenes are made of, and the seats' emblems.

import { el, svg } from "./dom.js";

// The spots of each face, on a grid of three by three.
const PIPS = { 1: [4], 2: [2, 6], 3: [2, 4, 6], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 2, 3, 5, 6, 8] };

// A shape for each seat, so that none is told from another by its colour alone.
const EMBLEMS = [
  "M12 6a6 6 0 1 0 0 12 6 6 0 0 0 0-12Z",
  "M12 5 18.5 17H5.5Z",
  "M6.75 6.75H17.25V17.25H6.75Z",
  "M12 4.5 19 12 12 19.5 5 12Z",
  "M12 4 14 9.5 20 9.7 15.3 13.3 17 19 12 15.7 7 19 8.7 13.3 4 9.7 10 9.5Z",
  "M10 5H14V10H19V14H14V19H10V14H5V10H10Z",
  "M5.5 7H18.5L12 19Z",
];

export function emblem(seat) {
  const attributes = { class: `emblem seat-${seat}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
  const disc = svg("circle", { cx: 12, cy: 12, r: 12 });
  return svg("svg", attributes, disc, svg("path", { d: EMBLEMS[seat] }));
}

function faceOf({ kind, face, picture }) {
  if (face === null) return kind === "die" && "?";
  if (kind === "die" && face in PIPS) {
    const pip = (n) => svg("circle", { cx: 11 + 9 * (n % 3), cy: 11 + 9 * Math.floor(n / 3), r: 3.4 });
    return svg("svg", { viewBox: "0 0 40 40" }, PIPS[face].map(pip));
  }
  const drawing = picture && svg("svg", { viewBox: "0 0 48 40" }, svg("path", { d: picture }));
  return [el("b", {}, face), drawing];
}

/** A piece with its caption. With `attributes` it is a button. */
export function piece(data, attributes) {
  const state = data.face === null ? "down" : data.faint ? "faint" : "";
  const body = el(
    `${attributes ? "button" : "span"}.piece.${data.kind}.${state}`,
    { "aria-label": data.label, "--tone": data.tone, ...(attributes ?? { role: "img" }) },
    faceOf(data),
  );
  return el("div.spot", {}, body, data.caption && el("small", {}, data.caption));
}
