// A run on the server: follows its events, and adds the controls to its view.

import { Refusal, events, get, post, runPath } from "./api.js";
import { fill, h, linkTo } from "./dom.js";
import { decisionForm, forkForm, form } from "./forms.js";
import { Run } from "./run.js";
import { RunView } from "./view.js";

const RECHECK_MS = 2000; // someone else may decide or resume a run at rest
const NEAR_END_PX = 80;

/** It fires `draw` after each redraw, and `status` when the run comes to stand otherwise. */
export class LiveRun extends EventTarget {
  #run = new Run();
  #notice = h("p.error", { role: "alert" });
  #decisions = h("div");
  #cards = new Map();
  #drawnStatus;
  /** The page keeps up with a run under way until the reader scrolls back from here. */
  #scrolledTo = 0;
  #frame;
  #wake;

  constructor(id, signal) {
    super();
    this.id = id;
    const request = (position) => get(`${runPath(id)}/requests/${position}`);
    this.view = new RunView(this.#run, request, (node) => forkForm(id, node));
    this.view.footer.append(this.#decisions, this.#notice);
    this.#follow(signal);
  }

  async #follow(signal) {
    const run = this.#run;
    while (!signal.aborted) {
      try {
        run.reported = (await get(runPath(this.id))).status;
        this.#notice.textContent = "";
        for await (const batch of events(this.id, run.rows.length, signal)) {
          for (const event of batch) run.add(event);
          this.#drawSoon();
        }
        this.#drawSoon();
        if (["done", "limit"].includes(run.end?.status)) return;
      } catch (error) {
        const refused = error instanceof Refusal;
        this.#notice.textContent = refused
          ? error.message
          : "The connection is lost. Trying again…";
        if (refused) return;
      }
      await new Promise((resolve) => setTimeout((this.#wake = resolve), RECHECK_MS));
    }
  }

  #drawSoon() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      if (this.#run.start && this.view.element.isConnected) this.#draw();
    });
  }

  #draw() {
    const main = document.getElementById("main");
    const atEnd = main.scrollHeight - main.scrollTop - main.clientHeight < NEAR_END_PX;
    const following =
      this.#run.reported === "running" && (atEnd || main.scrollTop >= this.#scrolledTo);
    this.view.draw();
    this.#drawDecisions();
    if (this.#drawnStatus !== this.#run.status) {
      this.#drawnStatus = this.#run.status;
      this.#drawToolbar();
      this.dispatchEvent(new Event("status"));
    }
    this.dispatchEvent(new Event("draw"));
    if (following) main.scrollTop = main.scrollHeight;
    this.#scrolledTo = following ? main.scrollTop : Infinity;
  }

  #drawToolbar() {
    const { status, start } = this.#run;
    const original = start.forked_from;
    const offer = (label, action, statuses) =>
      statuses.includes(status) && form([], { [label]: () => this.#send(action) });
    fill(
      this.view.toolbar,
      original &&
        h("a.button.compare", { href: linkTo({ run: this.id, beside: original }) }, "Compare"),
      offer("Resume", "resume", ["interrupted", "failed", "cancelled"]),
      offer("Cancel", "cancel", ["queued", "running", "paused"]),
    );
  }

  /** A card lasts until its call has run, so that a rejected edit does not lose what was typed. */
  #drawDecisions() {
    const { pending, nodes, status } = this.#run;
    this.#decisions.hidden = status !== "paused";
    for (const [path, { card, ranAt }] of this.#cards) {
      const node = nodes.get(path);
      if (!node.result && node.ranAt === ranAt) continue;
      card.remove();
      this.#cards.delete(path);
    }
    for (const [path, row] of pending) {
      if (this.#cards.has(path)) continue;
      const decide = (decision) => this.#send("resume", { decisions: { [path]: decision } });
      const card = decisionForm(row, decide);
      this.#cards.set(path, { card, ranAt: nodes.get(path).ranAt });
      this.#decisions.append(card);
    }
  }

  async #send(action, body) {
    await post(`${runPath(this.id)}/${action}`, body);
    this.#wake?.();
  }
}
