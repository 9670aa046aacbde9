// Calls the server, and says so if that takes long. A refusal is an error meant for the person.

import { show } from "./dom.js";

const LOADING_MILLISECONDS = 300;
const HUNG_MILLISECONDS = 5000;
const GLANCE_MILLISECONDS = 2000;
const HUNG = "The server is slow to answer. Is bidzoo play busy, or paused in its terminal?";

export class Refusal extends Error {
  /** `status` is missing if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const notices = new Map();

/** Puts up a notice until its `owner` gives none. Of several, the latest shows. */
function notify(owner, text) {
  if (text) notices.set(owner, text);
  else notices.delete(owner);
  const [node, latest] = [document.getElementById("status"), [...notices.values()].at(-1) ?? ""];
  if (node.textContent !== latest) show(node, latest);
}

/** A `quiet` call shows nothing unless the server seems to hang. */
async function call(path, request, quiet = false) {
  const after = (milliseconds, text) => setTimeout(() => notify(request, text), milliseconds);
  const timers = [after(LOADING_MILLISECONDS, !quiet && "Loading…"), after(HUNG_MILLISECONDS, HUNG)];
  let response, answer;
  try {
    response = await fetch(`api/${path}`, request);
    answer = await response.json();
  } catch {
    throw new Refusal(
      response
        ? "The server ran into a problem. Its terminal says more."
        : "The server does not answer. Is bidzoo play still running?",
    );
  } finally {
    timers.forEach(clearTimeout);
    notify(request);
  }
  if (!response.ok) throw new Refusal(answer.error ?? response.statusText, response.status);
  return answer;
}

export function get(path, query = {}) {
  return call(`${path}?${new URLSearchParams(query)}`, {});
}

/** With `quiet`, the caller shows the wait itself. */
export function post(path, content, { quiet } = {}) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(content) }, quiet);
}

export function upload(file) {
  return call(`records?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
}

/**
 * Keeps asking after a table, until it is gone or `signal` aborts. `listener({turn, error})`
 * hears each answer, and returns true if it shows any error itself.
 */
export function watch(id, signal, listener = () => false) {
  let asking = false;
  const glance = async () => {
    if (asking || document.hidden) return;
    asking = true;
    const news = await call(`tables/${id}/turn`, {}, true).catch((error) => ({ error }));
    asking = news.error?.status === 404;
    if (!signal.aborted) notify(signal, !listener(news) && news.error?.message);
  };
  const timer = setInterval(glance, GLANCE_MILLISECONDS);
  document.addEventListener("visibilitychange", glance, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    notify(signal);
  });
}
