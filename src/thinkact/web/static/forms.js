// What a person can ask of the server: sign in, start a run, decide a call, fork.

import { keepToken, post, runPath } from "./api.js";
import { button, field, h, linkTo } from "./dom.js";
import { asJson, parseJson } from "./format.js";

/** A form whose `actions` are its buttons, by label. What one throws is shown, and the input kept. */
export function form(fields, actions) {
  const alert = h("p.error", { role: "alert" });
  const buttons = Object.keys(actions).map((label, n) => h(n ? "button" : "button.primary", label));
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    [busy, alert.textContent] = [true, ""];
    try {
      await actions[(event.submitter ?? buttons[0]).textContent]();
    } catch (error) {
      alert.textContent = error.message;
    }
    busy = false;
  }
  return h("form", { onsubmit }, fields, h("div.buttons", buttons), alert);
}

const editor = (text) => h("textarea.code", { spellcheck: "false" }, text);

export function signInForm(refused, proceed) {
  const input = h("input", {
    type: "password",
    required: "",
    pattern: "[ -~]+",
    autocomplete: "off",
  });
  const signIn = () => {
    keepToken(input.value.trim());
    proceed();
  };
  return h(
    "section.start",
    h("h1", "Sign in"),
    refused && h("p.error", { role: "alert" }, "The server did not accept the token."),
    h(
      "p.quiet",
      "Open the link that ",
      h("code", "thinkact serve"),
      " printed, or paste its token.",
    ),
    form(field("Token", input), { "Sign in": signIn }),
  );
}

export function askForm(agents) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    task.form.requestSubmit();
  };
  const placeholder = "Enter to ask, Shift+Enter for a new line";
  const task = h("textarea", { "aria-label": "Task", required: "", placeholder, onkeydown });
  const about = h("p.quiet");
  const describe = () => {
    const { description, model, strategy, tools } = agents[choice.selectedIndex];
    about.textContent = [description, model, strategy, tools.join(", ")]
      .filter(Boolean)
      .join(" · ");
  };
  const options = agents.map(({ name }) => h("option", { value: name }, name));
  const choice = h("select", { onchange: describe }, options);
  describe();
  const ask = async () => {
    const { id } = await post("runs", { task: task.value, agent: choice.value });
    location.hash = linkTo({ run: id });
  };
  const fields = [task, agents.length > 1 && field("Agent", choice), about];
  return h("section.start", h("h1", "What should the agent do?"), form(fields, { Ask: ask }));
}

/** `decide(decision)` resumes the run. */
export function decisionForm({ tool, args, reason }, decide) {
  const shown = asJson(args, 2);
  // Not inputs, where Enter would press the first button and so approve.
  const [edited, why, result] = [editor(shown), h("textarea.short"), h("textarea.short")];
  const approve = () => decide(edited.value === shown || { args: parseArguments(edited.value) });
  const refuse = () => decide(why.value.trim() || false);
  const complete = () => decide({ completed: result.value || "Done." });
  const interrupted = reason === "interrupted";
  const title = interrupted ? `${tool} was interrupted` : `${tool} needs approval`;
  const fields = [
    field("Arguments, which you may edit", edited),
    interrupted ? field("Its result, if it happened", result) : field("Reason, if you refuse", why),
  ];
  const actions = interrupted
    ? { "It happened": complete, "Run it again": approve, "Leave it unknown": refuse }
    : { Approve: approve, Refuse: refuse };
  return h(
    "section.card",
    { "data-status": "paused", "aria-label": title },
    h("h2", title),
    interrupted && h("p.quiet", "It may or may not have had its effect. Check before you choose."),
    form(fields, actions),
  );
}

function parseArguments(text) {
  try {
    const args = parseJson(text);
    if (Object.getPrototypeOf(args ?? 0) === Object.prototype) return args;
  } catch (error) {
    throw new Error(`The arguments are not valid JSON: ${error.message}`);
  }
  throw new Error("The arguments must be a JSON object.");
}

/** A step forks from itself, and a call from the step that first reads its result. */
export function forkForm(id, node) {
  const siblings = node.parent.children;
  const isStep = (sibling) => sibling.kind === "model";
  const target = siblings.slice(siblings.indexOf(node)).find(isStep);
  if (!target?.step || node.kind === "note") return;
  const before = siblings.slice(0, siblings.indexOf(target));
  const calls = before.slice(before.findLastIndex(isStep) + 1).filter((call) => call.result);
  const edits = calls.map(({ path, call, result }) => {
    const input = editor(result.message.content);
    return { path, input, original: input.value, label: `Observation of ${call.name}` };
  });
  const fork = async () => {
    const changed = edits.filter(({ input, original }) => input.value !== original);
    const observations = Object.fromEntries(changed.map(({ path, input }) => [path, input.value]));
    const forked = await post(`${runPath(id)}/fork`, { step: target.step, observations });
    location.hash = linkTo({ run: forked.id, beside: id });
  };
  const fields = [
    h("p.quiet", `A new run keeps all before step ${target.step}. Calls after it run again.`),
    edits.map(({ label, input }) => field(label, input)),
  ];
  const opener = button(`Fork from step ${target.step}…`, () => {
    const opened = form(fields, { Fork: fork });
    opener.replaceWith(opened);
    opened.elements[0].focus();
  });
  return h("section", opener);
}
