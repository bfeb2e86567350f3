// The audit log: its records, one call, the state of its chains, and findings.
import { get, request } from "./api.js";
import { callsChart, summary } from "./charts.js";
import { el, fill } from "./dom.js";
import { asText, bytes, counted, milliseconds, shortened, when } from "./format.js";
import { storedResult } from "./results.js";
import { address, allFacts, badge, block, button, card, code, empty, eventually, field, form, heading, later, link, note, problem, row, table } from "./widgets.js";

/** @import { Visit } from "./app.js" */
/** @import { Child } from "./dom.js" */
/** @import { Column } from "./widgets.js" */

/**
 * @typedef {{time: string, call_id?: string, issuer?: string, subject?: string, username?: string,
 *   tool?: string, event?: string, outcome?: string, count?: number, duration_ms?: number,
 *   arguments?: unknown, detail?: string, result_id?: string}} AuditRecord
 * @typedef {{kind: string, summary: string, to: string, evidence: AuditRecord[]}} Finding
 * @typedef {{chain: string, keyed: boolean, fault?: {file: string, line: number, message: string}}} Chain
 */

const FILTERS = {
  since: ["Since", "2h, 7d or a date"],
  until: ["Until", "now"],
  subject: ["Who", ""],
  tool: ["Tool", "a name, or git*"],
  server: ["Server", ""],
  outcome: ["Outcome", "ok, denied…"],
};
const PAGE = "25";
const VERIFIED_UNASKED = 32e6;
const LARGEST_EXPORT = 500e6;

/**
 * Says where in the log to look, unless the call's last record is a later one.
 * @param {AuditRecord} record
 */
function callAddress({ call_id = "", time, outcome }) {
  const until = new Date(Date.parse(time) + 1).toJSON();
  return address("audit", "call", call_id) + (outcome === "started" || !until ? "" : `?until=${until}`);
}

/** @type {Column<AuditRecord>[]} */
const COLUMNS = [
  ["Time", (one) => (one.call_id ? link(callAddress(one), when(one.time)) : when(one.time))],
  ["Who", (one) => shortened(one.username ?? one.subject ?? "", 28), "extra"],
  ["Tool", (one) => code(shortened(one.tool ?? "", 48))],
  ["Outcome", (one) => [badge(one.event ?? one.outcome), one.count && ` ×${one.count}`]],
  ["Took", (one) => milliseconds(one.duration_ms), "number extra"],
  ["Arguments", (one) => code(shortened(asText(one.arguments ?? one.detail), 48)), "prose extra quiet"],
];

/** @param {Record<string, string>} query */
function filterForm(query) {
  // A task's or a call's id comes by a link, and gets a field only then.
  const names = { ...FILTERS, ...(query.task_id && { task_id: ["Task", ""] }) };
  const fields = Object.entries(names).map(([name, [label, placeholder]]) =>
    field(label, el("input", { name, placeholder, value: query[name] })),
  );
  const apply = () => {
    const typed = [...new FormData(made)].map(([name, value]) => [name, `${value}`.trim()]);
    const target = `#audit?${new URLSearchParams(typed.filter(([, value]) => value))}`;
    if (location.hash === target) dispatchEvent(new Event("hashchange"));
    else location.hash = target;
  };
  const made = form(apply, fields, el("button", { class: "primary" }, "Filter"));
  return made;
}

/**
 * @param {Record<string, string>} query
 * @param {string} format
 */
async function download(query, format) {
  const parts = [];
  for (let cursor = "", size = 0; ; ) {
    const response = await request(`api/admin/audit/export.${format}?${new URLSearchParams({ ...query, cursor })}`);
    parts.push(await response.blob());
    if (!(cursor = response.headers.get("x-next-cursor") ?? "")) break;
    if ((size += parts[parts.length - 1].size) > LARGEST_EXPORT)
      throw new Error("This is too much for a browser. Narrow the filters, or use graph-os audit list.");
  }
  const href = URL.createObjectURL(new Blob(parts));
  el("a", { href, download: `audit.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Record<string, string>} query */
async function recordList(query) {
  /** @type {AuditRecord[]} */
  const records = [];
  const list = el("div");
  const older = button("Show older records", load, "plain");
  let cursor = "";
  async function load() {
    const page = await get("audit", { ...query, cursor, limit: records.length > 0 ? "200" : PAGE });
    records.push(...page.records);
    cursor = page.next_cursor;
    older.hidden = !cursor;
    const filtered = Object.keys(query).length > 0;
    const hint = cursor ? "Only the newest part of the log has been searched." : filtered ? "Try wider filters." : "Every call leaves one here.";
    fill(list, records.length > 0 ? table(COLUMNS, records, records.length) : empty("No records", hint));
  }
  await load();
  const exports = [["CSV", "csv"], ["JSONL", "jsonl"]].map(([label, format]) =>
    button(`Export ${label}`, () => download(query, format), "plain"),
  );
  return card("", row(el("h2", {}, "Records"), records.length > 0 && el("span", { class: "push" }, exports)), list, older);
}

/** @param {Record<string, string>} query */
async function timeline(query) {
  const activity = await get("audit/activity", query);
  return activity.all.calls > 0 && card("Timeline", callsChart(activity, activity.all), note(summary(activity, activity.all)));
}

/**
 * @param {HTMLElement} place
 * @param {Record<string, string>} query
 * @returns {Promise<Child>}
 */
async function chainState(place, query) {
  /** @type {{skipped?: boolean, bytes: number, ok: boolean, records: number, chains: Chain[]}} */
  const { skipped, ok, records, chains, ...log } = await get("audit/verify", query);
  const verify = () => eventually(fill(place, note("Checking every record…")), chainState(place, {}));
  if (skipped)
    return row(badge("not checked"), note(`The log holds ${bytes(log.bytes)}.`), el("button", { class: "plain", click: verify }, "Verify the chains"));
  if (chains.length === 0) return null;
  const keyed = chains.filter((chain) => chain.keyed).length;
  return [
    row(badge(ok ? "verified" : "broken"), note(`${counted(records, "record")} in ${counted(chains.length, "hash chain")}, ${keyed} keyed.`)),
    ...chains.map(({ chain, fault }) => fault && problem(`${fault.file ? `${fault.file}, line ${fault.line}` : chain}: ${fault.message}`)),
  ];
}

/** @param {Record<string, string>} query */
async function findingList(query) {
  /** @type {{findings: Finding[], complete: boolean}} */
  const { findings, complete } = await get("audit/findings", query);
  const cards = findings.slice(0, 100).map((one) => {
    const evidence = el("details", {}, el("summary", {}, `Evidence: ${counted(one.evidence.length, "record")}`));
    evidence.addEventListener("toggle", () => evidence.append(table(COLUMNS, one.evidence)), { once: true });
    return card("", row(badge(one.kind), when(one.to)), el("p", {}, one.summary), evidence);
  });
  return [
    ...(cards.length > 0 ? cards : [card("", empty("No findings", "Nothing in the last week stands out."))]),
    (!complete || findings.length > cards.length) && note("These are from the newest part of a long log; graph-os audit findings reads it all."),
  ];
}

/**
 * @param {Visit["me"]} me
 * @param {string} id
 * @param {Record<string, string>} query
 */
async function callPage(me, id, query) {
  /** @type {AuditRecord[]} */
  let records = [];
  for (let cursor = ""; records.length === 0 && cursor !== null; )
    ({ records, next_cursor: cursor } = await get("audit", { ...query, call_id: id, cursor, limit: "1" }));
  const title = heading(link("#audit", "Audit"), " / ", code(records[0]?.tool ?? id));
  if (records.length === 0) return [title, card("", empty("No such call", "It is not in the part of the log that you may read."))];
  const { arguments: given, ...record } = records[0];
  const ours = note("Only the principal that made the call can read its result.");
  return [
    title,
    el("div", { class: "columns" }, card("Record", allFacts({ ...record, v: null, call_id: null })), card("Arguments", given === undefined ? note("None.") : block(given))),
    record.result_id && card("Stored result", record.subject === me.subject ? storedResult(record.result_id) : ours),
  ];
}

/** @param {Visit} visit */
export async function auditPage({ me, parts: [view, id], query }) {
  if (view === "call") return callPage(me, id, query);
  const auditor = me.scopes.includes("audit");
  /** @type {(href: string, title: string, current: boolean) => Node} */
  const tab = (href, title, current) => el("a", { href, "aria-current": current && "page" }, title);
  const findings = auditor && view === "findings";
  const top = [
    heading("Audit"),
    auditor
      ? el("nav", { "aria-label": "Audit" }, tab("#audit", "Records", !findings), tab("#audit/findings", "Findings", findings))
      : note("These are your own records. The scope audit shows everyone's."),
  ];
  if (findings) return [...top, ...(await findingList(query))];
  const list = await recordList(query).catch(problem);
  const chain = el("div");
  if (auditor) eventually(chain, chainState(chain, { up_to: `${VERIFIED_UNASKED}` }));
  return [...top, chain, card("", filterForm(query)), later(timeline(query).catch(() => null)), list];
}
