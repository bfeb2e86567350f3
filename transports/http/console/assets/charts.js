// Call rates and latencies as bars.
import { el, svg } from "./dom.js";
import { counted, milliseconds, number, when } from "./format.js";

/** @typedef {[index: number, calls: number, failed: number, p50: number | null, p95: number | null]} Bucket */
/** @typedef {{calls: number, failed: number, p50: number | null, p95: number | null, buckets: Bucket[]}} Series */
/** @typedef {{from: string, to: string, buckets: number, complete: boolean, all: Series, servers: Record<string, Series>}} Activity */

/** @typedef {[name: string, style: string, value: (bucket: Bucket) => number | null]} Layer */

/** @type {Layer[]} */
const CALLS = [
  ["calls", "first", (bucket) => bucket[1]],
  ["failed or refused", "second", (bucket) => bucket[2]],
];

/** @type {Layer[]} */
const LATENCY = [
  ["95th percentile", "faint", (bucket) => bucket[4]],
  ["median", "first", (bucket) => bucket[3]],
];

/**
 * @param {Series} series
 * @param {Layer[]} layers The first is the highest.
 */
const peakOf = (series, [[, , value]]) => Math.max(0, ...series.buckets.map((one) => value(one) ?? 0));

/**
 * @param {Activity} activity
 * @param {Series} series
 * @param {Layer[]} layers
 * @param {string} style
 * @param {string} label
 */
function bars(activity, series, layers, style, label) {
  const peak = peakOf(series, layers);
  const paths = layers.map(([, tone, value]) => {
    const shapes = series.buckets.map((bucket) => {
      const height = value(bucket) ? Math.max(3, (100 * (value(bucket) ?? 0)) / peak) : 0;
      return `M${bucket[0] + 0.1} 100v${-height}h0.8v${height}z`;
    });
    return svg("path", { class: tone, d: shapes.join("") });
  });
  const viewBox = `0 0 ${activity.buckets} 100`;
  return svg("svg", { class: style, viewBox, preserveAspectRatio: "none", role: "img", "aria-label": label }, paths);
}

/**
 * @param {Activity} activity
 * @param {Series} series
 * @param {Layer[]} layers
 * @param {string} top What the top of the chart stands for.
 */
function figure(activity, series, layers, top) {
  const keys = layers.map(([name, tone]) => el("span", {}, el("i", { class: `key ${tone}` }), name));
  return el(
    "figure",
    {},
    el("figcaption", {}, el("span", {}, top), el("span", {}, keys)),
    bars(activity, series, layers, "chart", top),
    el("div", { class: "axis" }, when(activity.from), when(activity.to)),
  );
}

/** @param {Activity} activity */
const secondsOf = (activity) => (Date.parse(activity.to) - Date.parse(activity.from)) / 1000;

/**
 * @param {Activity} activity
 * @param {Series} series
 */
export function callsChart(activity, series) {
  const seconds = secondsOf(activity) / activity.buckets;
  const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
  const width = `${Number((seconds / size).toPrecision(2))} ${unit}`;
  return figure(activity, series, CALLS, `Peak: ${number(peakOf(series, CALLS))} in ${width}`);
}

/**
 * @param {Activity} activity
 * @param {Series} series
 */
export const latencyChart = (activity, series) =>
  figure(activity, series, LATENCY, `Peak: ${milliseconds(peakOf(series, LATENCY))}`);

/**
 * @param {Activity} activity
 * @param {Series} series
 */
export const sparkline = (activity, series) =>
  bars(activity, series, CALLS, "spark", counted(series.calls, "call"));

/**
 * @param {Activity} activity
 * @param {Series} series
 */
export function callsPerMinute(activity, series) {
  return number(Number(((60 * series.calls) / secondsOf(activity)).toPrecision(2)));
}

/**
 * @param {Activity} activity
 * @param {Series} series
 */
export function summary(activity, series) {
  const median = series.p50 === null ? "" : `, median ${milliseconds(series.p50)}`;
  const part = activity.complete ? "" : " This covers only the newest part of a long log.";
  return `${counted(series.calls, "call")}, ${number(series.failed)} failed or refused${median}.${part}`;
}
