// The entry point of the file that `thinkact show --html` writes. Its runs are in the file itself.

import { badge, fill, h, linkTo, place } from "./dom.js";
import { clip, parseJson } from "./format.js";
import { Run } from "./run.js";
import { RunView } from "./view.js";

const journals = parseJson(document.getElementById("runs").textContent);

/** As `Packer.request_at` in runtime/packing.py: a file of whole requests would be quadratic. */
function requestAt(rows, position) {
  const chain = [];
  for (let row = rows[position]; row; row = rows[row.base]) chain.push(row);
  const settings = chain.find((row) => row.settings)?.settings ?? {};
  const byPath = new Map(rows.filter((row) => row.message).map((row) => [row.path, row.message]));
  const unpack = (item) => {
    if (Array.isArray(item)) return rows[0].history.slice(...item);
    return typeof item === "string" ? byPath.get(item) : item;
  };
  const messages = [];
  for (const { kept = 0, added } of chain.reverse()) {
    messages.length = kept;
    for (const message of added.flatMap(unpack)) messages.push(message);
  }
  return { messages, settings };
}

function runPage(rows) {
  const run = new Run(rows);
  run.reported = "unfinished";
  const view = new RunView(run, async (position) => requestAt(rows, position));
  if (journals.length > 1) view.toolbar.append(h("a.button", { href: "#" }, "All runs"));
  view.draw();
  return view.element;
}

function indexPage(missing) {
  const entry = (rows) =>
    h(
      "li",
      badge(rows.at(-1).status ?? "unfinished"),
      h("a", { href: linkTo({ run: rows[0].id }) }, clip(rows[0].task.content || rows[0].id, 200)),
    );
  const note = missing && h("p.error", `This file has no run ${missing}.`);
  return h("article.run", h("h1", "Runs"), note, h("ol.index", journals.map(entry)));
}

function show() {
  const id = place().get("run");
  const only = !id && journals.length === 1 && journals[0];
  const rows = only || journals.find(([start]) => start.id === id);
  document.title = clip(rows?.[0].task.content ?? "Runs", 60);
  fill(document.getElementById("main"), rows ? runPage(rows) : indexPage(id));
}

addEventListener("hashchange", show);
show();
