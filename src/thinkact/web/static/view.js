// A run as it is read: the task, the tree, and how it ended. It changes nothing.

import { badge, fill, h, pictures } from "./dom.js";
import { asText, date, dollars, duration, plural } from "./format.js";
import { factList, inspect } from "./inspector.js";
import { Tree } from "./tree.js";

export class RunView {
  #task = h("div");
  #status = h("span", { role: "status" });
  #facts = h("p.facts");
  #outcome = h("div", { "aria-live": "polite" });
  #drawnEnd;
  /** Room for the controls of a page that has a server. */
  toolbar = h("div.buttons");
  footer = h("div");

  /** `request(position)` gives a step's request, and `extra(node)` adds to the inspector. */
  constructor(run, request, extra) {
    this.run = run;
    this.tree = new Tree(run, (node) => inspect(node, request, extra?.(node)));
    const summary = h("div.summary", this.#status, this.#facts, this.toolbar);
    const parts = [h("header", this.#task, summary), this.tree.element, this.footer, this.#outcome];
    this.element = h("article.run", parts);
  }

  draw() {
    const { start, end, status, steps, clock, tokens, cost } = this.run;
    if (!start) return;
    const { content, images } = start.task;
    if (!this.#task.firstChild)
      fill(this.#task, h("h1", { dir: "auto" }, content), pictures(images));
    if (this.#status.textContent !== status) fill(this.#status, badge(status));
    const used = [plural(steps, "step"), duration(clock), plural(tokens, "token"), dollars(cost)];
    fill(this.#facts, factList([start.agent, ...used, date(start.at), h("code", start.id)]));
    this.tree.draw();
    if (end !== this.#drawnEnd) fill(this.#outcome, end && outcomeOf(end));
    this.#drawnEnd = end;
  }
}

function outcomeOf({ status, answer, reason }) {
  const text = answer != null && asText(answer);
  const card = (title, note) =>
    h(
      "section.card",
      { "data-status": status, "aria-label": title },
      h("h2", title),
      note && h("p.quiet", note),
      text && h("p.answer", { dir: "auto" }, text),
    );
  switch (status) {
    case "done":
      return card("Answer");
    case "limit":
      return card(text ? "Best effort" : "No answer", `Not finished. Limit reached: ${reason}.`);
    case "failed":
      return card("Failed", reason);
    case "cancelled":
      return card("Cancelled", reason);
  }
}
