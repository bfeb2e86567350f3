// The parts that pages are made of.
import { el, fill } from "./dom.js";
import { asText, number, when } from "./format.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Child, style?: string]} Column
 */

const TONES = Object.entries({
  good: "ok ready read approved accepted confirmed completed verified",
  warn: "write pending waiting starting restarting half_open changed new confirmation_required unknown",
  bad:
    "failed invalid open denied declined broken tool_error rpc_error timeout busy circuit_open " +
    "unavailable rate_limited too_large not_found audit_unavailable invalid_arguments " +
    "confirmation_declined unknown_tool",
});

/**
 * @param {string | undefined} word
 * @param {string} [prefix]
 */
export function badge(word, prefix = "") {
  if (!word) return null;
  const [tone = ""] = TONES.find(([, words]) => words.split(" ").includes(word)) ?? [];
  return el("span", { class: `badge ${tone}` }, prefix + word.replaceAll("_", " "));
}

/** @param {Child} text */
export const code = (text) => el("code", {}, text);

/** @param {...Child} text */
export const note = (...text) => el("p", { class: "quiet" }, ...text);

/** @param {...Child} children */
export const row = (...children) => el("div", { class: "row" }, ...children);

/** @param {...Child} title */
export const heading = (...title) => el("h1", { tabindex: -1 }, ...title);

/** @param {unknown} value */
export const block = (value) => el("pre", { class: "tall", tabindex: 0 }, asText(value, 2));

/**
 * @param {string} title
 * @param {...Child} children
 */
export const card = (title, ...children) =>
  el("section", { class: "card" }, title && el("h2", {}, title), ...children);

/**
 * @param {string} title
 * @param {string} hint
 */
export const empty = (title, hint) => el("p", { class: "empty" }, el("strong", {}, title), hint);

/** @param {unknown} error */
export const problem = (error) =>
  el("p", { class: "problem", role: "alert" }, error instanceof Error ? error.message : `${error}`);

/**
 * The address of a page of ours, such as `address("audit", "call", id)`.
 * @param {...string} parts
 */
export const address = (...parts) =>
  `#${parts.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}`;

/**
 * @param {string} href
 * @param {...Child} text
 */
export const link = (href, ...text) => el("a", { href }, ...text);

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => el("label", { class: "field" }, label, control);

/**
 * A form that stays on the page.
 * @param {() => unknown} submit
 * @param {...Child} children
 */
export function form(submit, ...children) {
  const made = el("form", { class: "row" }, ...children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return made;
}

/**
 * A button that ignores clicks while its `action` runs, and shows what went wrong beside itself.
 * @param {string} label
 * @param {() => Promise<unknown>} action
 * @param {string} [style]
 */
export function button(label, action, style) {
  const made = el("button", { type: "button", class: style }, label);
  /** @type {Element | undefined} */
  let failure;
  made.addEventListener("click", async () => {
    if (made.ariaBusy === "true") return;
    made.ariaBusy = "true";
    failure?.remove();
    await action().catch((error) => made.after((failure = problem(error))));
    made.ariaBusy = "false";
  });
  return made;
}

/** @type {WeakMap<Element, unknown>} */
const latest = new WeakMap();

/**
 * Fills `place` with `content` or its error once that has come, unless newer content was asked for.
 * @template {Element} T
 * @param {T} place
 * @param {Promise<Child>} content
 */
export function eventually(place, content) {
  latest.set(place, content);
  place.ariaBusy = "true";
  content.catch(problem).then((arrived) => {
    if (latest.get(place) !== content) return;
    fill(place, arrived).ariaBusy = "false";
  });
  return place;
}

/** @param {Promise<Child>} content */
export const later = (content) => eventually(el("div"), content);

/**
 * Shows `step` rows at first, so that a long table opens as fast as a short one.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {number} [step]
 */
export function table(columns, rows, step = 25) {
  const body = el("tbody");
  const titles = columns.map(([title, , style]) => el("th", { scope: "col", class: style }, title));
  /** @param {Row} one */
  const line = (one) =>
    el("tr", {}, columns.map(([, cell, style]) => el("td", { class: style }, cell(one))));
  const more = el("button", { type: "button", class: "plain", click: () => extend(8 * step) });
  /** @param {number} count */
  function extend(count) {
    body.append(...rows.slice(body.rows.length, body.rows.length + count).map(line));
    fill(more, `Show more (${number(rows.length - body.rows.length)} left)`);
    more.hidden = body.rows.length === rows.length;
  }
  extend(step);
  const whole = el("table", {}, el("thead", {}, el("tr", {}, titles)), body);
  return el("div", { class: "scroll" }, whole, more);
}

/**
 * Names and values; empty values are left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "" && value !== false);
  return el("dl", {}, known.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/**
 * Every field of a record, each shown as suits its name.
 * @param {Record<string, unknown>} record
 */
export function allFacts(record) {
  /** @type {(name: string, value: unknown) => Child} */
  const shown = (name, value) => {
    if (value == null) return null;
    if (Array.isArray(value) && value.every((one) => typeof one === "string")) return value.join(", ");
    if (typeof value !== "string") return typeof value === "object" ? block(value) : `${value}`;
    if (["outcome", "tier", "confirmation", "status", "event"].includes(name)) return badge(value);
    if (name === "call_id") return link(address("audit", "call", value), code(value));
    return /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) ? when(value) : value;
  };
  return facts(Object.entries(record).map(([name, value]) => [name.replaceAll("_", " "), shown(name, value)]));
}
