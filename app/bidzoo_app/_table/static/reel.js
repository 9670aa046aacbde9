// A record's frames. The server sends them in runs, and each run is fetched once.

import { get } from "./api.js";

// Half of a run. A turn's run starts at least this far back, so that the log has a past.
const STRIDE = 250;
const MOST_RUNS = 16;

export class Reel {
  #id;
  #runs = new Map();
  #fetching = null;

  /** `state` is the table as the server first gave it, from turn 0. */
  constructor(id, state) {
    this.#id = id;
    this.#runs.set(query({ turn: 0, seat: state.seat, reveal: false }), state.frames);
  }

  /** The run that holds a view's turn, if it is at hand. */
  at(view) {
    return this.#runs.get(query(view));
  }

  /** Waits for the run of `view`. That may change meanwhile, and then only its last state counts. */
  async load(view) {
    while (!this.at(view)) await (this.#fetching ??= this.#fetch(query(view)));
    return this.at(view);
  }

  async #fetch(run) {
    try {
      this.#runs.set(run, (await get(`tables/${this.#id}`, run)).frames);
      if (this.#runs.size > MOST_RUNS) this.#runs.delete(this.#runs.keys().next().value);
    } finally {
      this.#fetching = null;
    }
  }
}

function query({ turn, seat, reveal }) {
  const first = Math.max(Math.floor(turn / STRIDE) - 1, 0) * STRIDE;
  return String(new URLSearchParams({ first, seat, reveal }));
}
