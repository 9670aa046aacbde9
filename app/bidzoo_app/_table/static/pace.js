// How long the table lingers on each move. The browser remembers the choice.

import { field, select } from "./dom.js";
import { passingKeys } from "./input.js";
import { keep, recall } from "./storage.js";

const MILLISECONDS = new Map([["slow", 1700], ["normal", 950], ["fast", 350], ["instant", 0]]);
const KEY = "bidzoo.pace";

// What holds the table for how many moves' time.
export const RECAP = 2.2;
export const SECRET_CHOICE = 0.4;

let pace = MILLISECONDS.has(recall(KEY)) ? recall(KEY) : "normal";

export function pacePicker() {
  const names = [...MILLISECONDS.keys()].map((name) => [name, name]);
  return field("Pace", passingKeys(select(names, pace, (name) => keep(KEY, (pace = name)))));
}

/** Waits for this many moves' time, and for at least `least` milliseconds. */
export async function linger(moves, least = 0) {
  const wait = Math.max(moves * MILLISECONDS.get(pace), least);
  if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
}
