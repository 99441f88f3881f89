// The list of runs, a page at a time.

import { get } from "./api.js";
import { badge, fill, h, linkTo, place } from "./dom.js";
import { clip, date, plural } from "./format.js";

const PAGE = 30;
const [list, note, search, status, newer, older] = [
  "list",
  "list-note",
  "search",
  "status",
  "newer",
  "older",
].map((id) => document.getElementById(id));
/** The run that each later page starts after. The last is the page on show. */
let cursors = [];
let next;
let latestRequest = 0;
let drawn;

export async function refreshList() {
  const request = ++latestRequest;
  const query = { limit: PAGE, search: search.value, status: status.value, before: cursors.at(-1) };
  const given = Object.entries(query).filter(([, value]) => value);
  try {
    const page = await get(`runs?${new URLSearchParams(given)}`);
    if (request === latestRequest) draw(page);
  } catch (error) {
    note.textContent = error.message;
  }
}

function draw(page) {
  next = page.next;
  older.hidden = !next;
  newer.hidden = !cursors.length;
  const none = search.value || status.value ? "No run matches." : "No runs yet.";
  note.textContent = page.runs.length ? "" : none;
  const state = JSON.stringify([page.runs, location.hash]);
  if (state === drawn) return;
  drawn = state;
  const focused = list.querySelector(":focus")?.href;
  fill(list, page.runs.map(entry));
  [...list.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

function entry(run) {
  const current = place().get("run") === run.id && "page";
  const facts = [plural(run.steps, "step"), date(run.started)].map((fact) => h("span", fact));
  const parts = [h("p", clip(run.task || run.id, 160)), h("p.facts", badge(run.status), facts)];
  return h("li", h("a", { href: linkTo({ run: run.id }), "aria-current": current }, parts));
}

function turnTo(pages) {
  cursors = pages;
  list.parentNode.scrollTop = 0;
  refreshList();
}

search.oninput = status.onchange = () => turnTo([]);
older.onclick = () => turnTo([...cursors, next]);
newer.onclick = () => turnTo(cursors.slice(0, -1));
