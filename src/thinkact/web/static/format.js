// Values as people read them.

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
export const asText = (value) => (typeof value === "string" ? value : asJson(value, 2));

const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
export const date = (seconds) => DATE.format(seconds * 1000);

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)}m ${Math.floor(seconds % 60)}s`;
}

/** Nothing, for a model that is free or has no known price. */
export function dollars(cost) {
  if (!cost) return "";
  return cost < 0.0001 ? "<$0.0001" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

/** Invisible and direction-changing characters are spelt out, so that a call reads as it runs. */
export function asJson(value, indent) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const spell = (character) => character.split("").map(escape).join("");
  return JSON.stringify(value ?? null, null, indent).replace(/\p{Cf}/gu, spell);
}

/** Keeps every digit of an integer too long for a float, such as an account number. */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

export function argumentList(args = {}) {
  const spelt = Object.entries(args).map(([name, value]) => `${name}=${asJson(value)}`);
  return `(${spelt.join(", ")})`;
}
