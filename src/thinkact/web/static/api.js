// The runs API. Addresses are relative, so that the app can be mounted anywhere.

import { parseJson } from "./format.js";

const TOKEN_KEY = `thinkact token ${location.pathname}`;

export const token = () => localStorage.getItem(TOKEN_KEY);
export const keepToken = (value) => localStorage.setItem(TOKEN_KEY, value);
export const runPath = (id) => `runs/${encodeURIComponent(id)}`;

/** The server answered, and said no. Any other error is the connection's. */
export class Refusal extends Error {}

export const get = async (path) => parseJson(await (await send(path)).text());

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Yields a run's events in batches, from the row `position` on, until the run is at rest. */
export async function* events(id, position, signal) {
  const headers = position ? { "Last-Event-ID": position - 1 } : {};
  const response = await send(`${runPath(id)}/events`, { headers, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield lines.filter((line) => line.startsWith("data:")).map((line) => parseJson(line.slice(5)));
  }
}

async function send(path, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${token()}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((cause) => {
    throw new Error("The server cannot be reached.", { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const { detail = `The server answered ${response.status}.` } = await response
    .json()
    .catch(() => ({}));
  const message = typeof detail === "string" ? detail : JSON.stringify(detail);
  throw response.status < 500 ? new Refusal(message) : new Error(message);
}
