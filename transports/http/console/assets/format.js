// Numbers, times and JSON, for people.
import { el } from "./dom.js";

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number | null | undefined} value */
export function milliseconds(value) {
  if (value == null) return "";
  return value >= 1000 ? `${(value / 1000).toFixed(1)}\u00a0s` : `${value.toFixed(value < 10 ? 1 : 0)}\u00a0ms`;
}

/** @param {number} count */
export function bytes(count) {
  if (count < 1000) return `${count} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} KB` : `${(count / 1e6).toFixed(1)} MB`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/**
 * A time in the reader's zone, with its day unless that is today.
 * @param {string | number} time
 */
export function when(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return el("time", {}, `${time}`);
  const today = date.toDateString() === new Date().toDateString();
  const exact = date.toISOString();
  const text = today ? clock.format(date) : `${day.format(date)}, ${clock.format(date)}`;
  return el("time", { datetime: exact, title: exact }, text);
}

/**
 * A string as it is, and any other value as JSON.
 * @param {unknown} value
 * @param {number} [indent]
 */
export const asText = (value, indent) =>
  typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");

/**
 * @param {string} text
 * @param {number} length
 */
export const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
