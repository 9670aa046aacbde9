// How long the table lingers on each move. The browser remembers the choice.

import { field, select } from "./dom.js";

const MILLISECONDS = new Map([["slow", 1700], ["normal", 950], ["fast", 350], ["instant", 0]]);
const KEY = "bidzoo.pace";

// What holds the table for how many moves' time.
export const RECAP = 2.2;
export const SECRET_CHOICE = 0.4;

function remembered(value) {
  try {
    if (value) localStorage.setItem(KEY, value);
    return localStorage.getItem(KEY);
  } catch {
    return value; // Storage is switched off.
  }
}

let pace = MILLISECONDS.has(remembered()) ? remembered() : "normal";

export function pacePicker() {
  const names = [...MILLISECONDS.keys()].map((name) => [name, name]);
  return field("Pace", select(names, pace, (name) => (pace = remembered(name))));
}

/** Waits for this many moves' time, and for at least `least` milliseconds. */
export async function linger(moves, least = 0) {
  const wait = Math.max(moves * MILLISECONDS.get(pace), least);
  if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
}
