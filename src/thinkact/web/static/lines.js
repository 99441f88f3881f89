// What one node looks like as a line of the tree.

import { h } from "./dom.js";
import { argumentList, asText, clip, count, dollars, duration } from "./format.js";
import { tokensOf } from "./run.js";

const SHOWN = 400; // characters; the inspector has the rest

export const isUnderWay = (node) =>
  node.kind === "model" ? !node.reply : node.kind === "tool" && !node.result && !node.waiting;

/** The word that colours a line: its kind, unless it went wrong or waits. */
export function toneOf(node) {
  if (node.waiting) return "waiting";
  return node.result?.message.outcome || node.reply?.message.problem ? "wrong" : node.kind;
}

export function wordsOf(node) {
  if (node.kind === "model") return stepWords(node);
  if (node.kind === "tool") return callWords(node);
  if (node.kind === "note") return [said("quiet", `${node.label}: ${asText(node.value)}`)];
  return [h("p.label", clip(node.label ?? node.path, SHOWN), node.agent && h("small", "agent"))];
}

export function figuresOf(node) {
  const { reply, result, children } = node;
  const seconds = children.length ? node.until - node.from : (reply ?? result)?.seconds;
  return [
    h("span.figure", seconds !== undefined && duration(seconds)),
    h("span.figure.tokens", reply && count(tokensOf(reply.charge))),
    h("span.figure.cost", dollars(reply?.cost)),
  ];
}

const said = (style, text) => h(`p.said.${style}`, clip(text.trim(), SHOWN));

function stepWords({ reply, draft, retries }) {
  if (!reply) {
    const waiting = retries ? `Trying again: ${retries.at(-1)}` : "Thinking…";
    return [draft ? said("thought", draft.slice(-200)) : said("quiet", waiting)];
  }
  const { reasoning, content, calls, problem } = reply.message;
  const silent = calls && !reasoning && !content;
  return [
    reasoning && said("thought", reasoning),
    content && said(calls ? "thought" : "reply", content),
    silent && said("quiet", `Calls ${calls.map((call) => call.name).join(", ")}`),
    problem && said("problem", problem),
  ];
}

function callWords({ call, args, result, waiting, agent }) {
  const { content = "", outcome, images } = result?.message ?? {};
  const spelt = clip(argumentList(args ?? call.args), SHOWN);
  const tags = [
    agent && "agent",
    args && "changed",
    outcome,
    images && "image",
    waiting && "waiting",
  ];
  const marks = tags.map((tag) => tag && h("small", tag));
  return [
    h("p.call", h("b", clip(call.name, 80)), h("span", spelt), marks),
    result && said(outcome ? "problem" : "observation", content || "(no text)"),
  ];
}
