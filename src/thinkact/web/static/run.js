// A run's rows (core/events.py), folded into a tree of nodes: steps, calls, branches and notes.

export class Run {
  rows = [];
  nodes = new Map();
  root = { path: "", kind: "branch", depth: -1, children: [] };
  /** Seconds of work so far. Time at rest, such as waiting for a person, is left out. */
  clock = 0;
  steps = 0;
  tokens = 0;
  cost = 0;
  /** The nodes that have changed since a view last drew them, parents first. */
  changed = new Set();
  /** The calls that wait for a person, by path. */
  pending = new Map();
  /** How the server says that it stands, which the rows cannot tell of a run that has not ended. */
  reported = "running";

  constructor(rows = []) {
    for (const row of rows) this.add(row);
  }

  get start() {
    return this.rows[0];
  }

  get end() {
    const last = this.rows.at(-1);
    return last?.type === "run_ended" ? last : undefined;
  }

  get status() {
    return this.end?.status ?? this.reported;
  }

  add(row) {
    if (row.type.endsWith("_delta")) return this.#stream(row);
    const last = this.rows.at(-1);
    if (last && !this.end && row.type !== "run_resumed")
      this.clock += Math.max(0, row.at - last.at);
    this.rows.push(row);
    if (row.charge) {
      this.tokens += tokensOf(row.charge);
      this.cost += row.cost ?? 0;
    }
    const node = this.#apply(row, this.rows.length - 1);
    for (let above = node; above?.parent; above = above.parent) {
      above.until = this.clock;
      this.changed.add(above);
    }
  }

  #apply(row, position) {
    const update = (values) => Object.assign(this.#node(row.path), values);
    switch (row.type) {
      case "model_called":
        return update({ kind: "model", model: row.model, position, draft: "" });
      case "model_retried":
        return update({
          draft: "",
          retries: [...(this.#node(row.path).retries ?? []), row.reason],
        });
      case "model_replied":
        return update({ reply: row, draft: "", step: this.#node(row.path).step ?? ++this.steps });
      case "tool_called":
        return update({ kind: "tool", call: row.call });
      case "approval_needed":
        this.pending.set(row.path, row);
        return update({ waiting: row });
      case "decided":
        this.pending.delete(row.path);
        return update({ waiting: undefined });
      case "tool_started":
        return update({ args: row.args, ranAt: this.clock });
      case "tool_finished":
        return update({ result: row });
      case "branch_started":
        return update({ label: row.label, agent: row.agent });
      case "recorded":
        return update({ kind: "note", label: row.name, value: row.value ?? null });
      case "notice":
        return this.#note(row, position, "Notice", row.text);
      case "limit_reached":
        return this.#note(row, position, "Limit reached", row.limit);
    }
  }

  #stream(delta) {
    const node = this.nodes.get(delta.path);
    if (node?.kind !== "model" || node.reply) return;
    node.draft += delta.text;
    this.changed.add(node);
  }

  /** A note is no effect and has no path of its own, so it goes beside the one that it is about. */
  #note(row, position, label, value) {
    const path = (row.path ?? "").replace(/[^.]*$/, `note ${position}`);
    return Object.assign(this.#node(path), { kind: "note", label, value });
  }

  #node(path) {
    if (!path) return this.root;
    if (!this.nodes.has(path)) {
      const parent = this.#node(path.slice(0, Math.max(0, path.lastIndexOf("."))));
      const times = { from: this.clock, until: this.clock };
      const node = {
        path,
        kind: "branch",
        parent,
        depth: parent.depth + 1,
        children: [],
        ...times,
      };
      parent.children.push(node);
      this.nodes.set(path, node);
      this.changed.add(node);
    }
    return this.nodes.get(path);
  }
}

export const tokensOf = ({ tokens }) => (tokens.input ?? 0) + (tokens.output ?? 0);
