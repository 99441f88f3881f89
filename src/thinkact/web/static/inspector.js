// One node in full, in a drawer: for a step, exactly what the model was sent and what it wrote.

import { button, fill, h, pictures } from "./dom.js";
import { argumentList, asJson, asText, count, dollars, duration, plural } from "./format.js";

const LATEST = 40; // messages shown before the earlier ones are asked for

/** `request(position)` gives a step's request, and `extra` is shown first. */
export function inspect(node, request, extra) {
  const [title, facts, ...body] = { model: aboutStep, tool: aboutCall, note: aboutNote }[node.kind](
    node,
    request,
  );
  const close = () => drawer.close();
  const drawer = h(
    "dialog.drawer",
    { "aria-label": title, closedby: "any", onclose: () => drawer.remove() },
    h("header", h("div", h("h2", title), h("p.facts", factList(facts))), button("Close", close)),
    h("div.contents", extra, body),
  );
  document.getElementById("main").append(drawer);
  drawer.showModal();
}

export const factList = (facts) => facts.map((fact) => fact && h("span", fact));

const part = (title, ...body) => h("section", h("h3", title), body);
const textPart = (title, text) => text && part(title, h("pre", text));
const folded = (title, value) => h("details", h("summary", title), h("pre", asJson(value, 2)));

function aboutStep({ step, model, reply, retries, position }, request) {
  const { input = 0, output = 0, cached } = reply?.charge.tokens ?? {};
  const used = reply
    ? [
        duration(reply.seconds ?? 0),
        `${count(input)} tokens in${cached ? ` (${count(cached)} cached)` : ""}, ${count(output)} out`,
        reply.cost === null ? "price unknown" : dollars(reply.cost),
      ]
    : [];
  const sent = h("div", h("p.quiet", "Loading…"));
  request(position).then(
    (answer) => fill(sent, requestParts(answer)),
    (error) => fill(sent, h("p.error", { role: "alert" }, error.message)),
  );
  return [
    step ? `Step ${step}` : "Step with no reply",
    [model, ...used],
    textPart("Tries that failed", retries?.join("\n")),
    reply && part("Reply", messageBlock(reply.message)),
    part("Sent to the model", sent),
  ];
}

function requestParts({ messages, settings }) {
  const earlier = messages.slice(0, -LATEST);
  const more = button(`Show ${plural(earlier.length, "earlier message")}`, () =>
    more.replaceWith(h("div", earlier.map(messageBlock))),
  );
  const whole = h("details", h("summary", "The whole request as JSON"));
  const reveal = () => whole.append(h("pre", asJson({ messages, ...settings }, 2)));
  whole.addEventListener("toggle", reveal, { once: true });
  return [
    earlier.length && more,
    messages.slice(-LATEST).map(messageBlock),
    folded(`${plural(settings.tools?.length ?? 0, "tool")} and the settings`, settings),
    whole,
  ];
}

function messageBlock({ role, tool, reasoning, content, written, calls, problem, remark, images }) {
  const spelt = calls?.map((call) => call.name + argumentList(call.args)).join("\n");
  const texts = written ? [written] : [content, spelt, remark];
  return h(
    "div.message",
    { "data-role": role },
    h("h4", tool ? `${role}: ${tool}` : role),
    reasoning && !written?.includes(reasoning) && h("pre.quiet", reasoning),
    texts.map((text) => text && h("pre", text)),
    problem && h("pre.error", problem),
    pictures(images),
  );
}

function aboutCall({ call, args, result }) {
  const { content, remark, images, outcome = "ok" } = result?.message ?? {};
  return [
    call.name,
    result ? [outcome, duration(result.seconds ?? 0)] : ["no result yet"],
    textPart("Arguments", asJson(call.args ?? {}, 2)),
    args && textPart("It ran with", asJson(args, 2)),
    result && part("Observation", content && h("pre", content), pictures(images)),
    textPart("Remark to the model", remark),
  ];
}

function aboutNote({ label, value }) {
  return [label, [], h("pre", asText(value))];
}
