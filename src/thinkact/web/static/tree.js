// The tree and its timeline. Only changed lines are redrawn, and the browser skips those off screen.

import { fill, h } from "./dom.js";
import { duration } from "./format.js";
import { figuresOf, isUnderWay, toneOf, wordsOf } from "./lines.js";

// Lines are skipped by the block: to watch each of thousands costs the browser more than it saves.
const BLOCK = 40;

export class Tree {
  #items = new Map();
  #nodes = new WeakMap();
  #scale = h("span");
  #focused;

  /** `open(node)` shows a node in full. */
  constructor(run, open) {
    this.run = run;
    this.open = open;
    this.list = h("div.tree", {
      role: "tree",
      "aria-label": "Steps",
      onclick: (event) => this.#click(event),
      onkeydown: (event) => this.#key(event),
    });
    const columns = h(
      "div.columns",
      { "aria-hidden": "true" },
      h("span", "Step"),
      h("span.figure", "Time"),
      h("span.figure.tokens", "Tokens"),
      h("span.figure.cost", "Cost"),
      h("span.scale", h("span", "0"), this.#scale),
    );
    this.element = h("div.trace", columns, this.list);
  }

  draw() {
    const { changed, clock, cost, status } = this.run;
    for (const node of changed) this.#drawLine(node);
    changed.clear();
    // While it runs the scale grows by doubling, since each change of it moves every bar.
    const live = status === "running";
    const span = live ? 2 ** Math.ceil(Math.log2(clock + 1)) : Math.max(clock, 0.001);
    this.list.style.setProperty("--span", span);
    this.#scale.textContent = duration(span);
    this.element.classList.toggle("live", live);
    this.element.classList.toggle("priced", cost > 0);
  }

  /** Marks the lines that read otherwise in another tree, or that it lacks. */
  markDifferences(other) {
    const words = (item) => item?.querySelector(".words").textContent;
    for (const [path, item] of this.#items) {
      item.firstChild.classList.toggle("differs", words(item) !== words(other.#items.get(path)));
    }
  }

  #drawLine(node) {
    const item = this.#items.get(node.path) ?? this.#addItem(node);
    const bar = h(isUnderWay(node) ? "i.under-way" : "i");
    bar.style.setProperty("--from", node.ranAt ?? node.from);
    bar.style.setProperty("--until", node.until);
    const mark = node.children.length ? h("span.mark.fold") : h("span.mark", node.step);
    const what = h("div.what", mark, h("div.words", wordsOf(node)));
    fill(item.firstChild, what, figuresOf(node), h("span.track", bar)).dataset.tone = toneOf(node);
  }

  #addItem(node) {
    const line = h("div.line");
    line.style.setProperty("--depth", node.depth);
    const item = h("div", { role: "treeitem", tabindex: this.#focused ? -1 : 0 }, line);
    this.#focused ??= item;
    this.#items.set(node.path, item);
    this.#nodes.set(item, node);
    const parent = this.#items.get(node.parent.path);
    if (parent && !parent.ariaExpanded) {
      parent.ariaExpanded = "true";
      parent.append(h("div", { role: "group" }));
    }
    const group = parent?.lastChild ?? this.list;
    if (!(group.lastChild?.childElementCount < BLOCK)) group.append(h("div.block"));
    group.lastChild.append(item);
    return item;
  }

  #click({ target }) {
    const item = target.closest("[role=treeitem]");
    if (!item || !getSelection().isCollapsed) return; // a drag to copy text is no click
    this.#focus(item);
    this.#activate(item, target.matches(".fold"));
  }

  #activate(item, fold) {
    const node = this.#nodes.get(item);
    if (!fold && node.kind !== "branch") this.open(node);
    else if (item.ariaExpanded) item.ariaExpanded = item.ariaExpanded === "false";
  }

  #key(event) {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    const item = event.target;
    const shown = [...this.list.querySelectorAll("[role=treeitem]:not([aria-expanded=false] *)")];
    const move = (by) => this.#focus(shown[shown.indexOf(item) + by]);
    const fold = () => this.#activate(item, true);
    const rise = () => this.#focus(item.parentNode.closest("[role=treeitem]"));
    const action = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      ArrowRight: item.ariaExpanded === "false" ? fold : () => item.ariaExpanded && move(1),
      ArrowLeft: item.ariaExpanded === "true" ? fold : rise,
      Home: () => this.#focus(shown[0]),
      End: () => this.#focus(shown.at(-1)),
      Enter: () => this.#activate(item),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #focus(item) {
    if (!item) return;
    this.#focused.tabIndex = -1;
    this.#focused = item;
    item.tabIndex = 0;
    item.focus({ preventScroll: true });
    item.firstChild.scrollIntoView({ block: "nearest" });
  }
}
