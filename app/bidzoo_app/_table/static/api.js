// Calls the server. A refusal becomes an error whose message is meant for the person.

export class Refusal extends Error {
  /** `status` is missing if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(path, request) {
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
  }
  if (!response.ok) throw new Refusal(answer.error ?? response.statusText, response.status);
  return answer;
}

export function get(path, query = {}) {
  return call(`${path}?${new URLSearchParams(query)}`);
}

export function post(path, content) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(content) });
}

export function upload(file) {
  return call(`records?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
}
