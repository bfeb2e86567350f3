// Tasks: their stages, decision cards, logs and results.
import { toolData } from "./api.js";
import { el, fill } from "./dom.js";
import { asText, bytes, number, when } from "./format.js";
import { storedResult } from "./results.js";
import { address, allFacts, badge, card, code, empty, heading, later, link, note, row, table } from "./widgets.js";

/** @import { Visit } from "./app.js" */
/** @import { Column } from "./widgets.js" */

/**
 * @typedef {{name: string, tool: string, status: string, calls?: number, calls_done?: number,
 *   error?: string}} Stage
 * @typedef {{task_id: string, title: string, status: string, created: string, stages_done: number,
 *   stages_total: number}} Summary
 * @typedef {{stage: string, result_id: string, bytes: number, sha256: string}} Output
 * @typedef {{time: string, stage?: string, message: string}} LogLine
 */

/** @type {Column<Summary>[]} */
const TASKS = [
  ["Task", (task) => link(address("tasks", task.task_id), task.title || task.task_id), "prose"],
  ["Status", (task) => badge(task.status)],
  ["Stages", (task) => `${task.stages_done} of ${task.stages_total}`, "number"],
  ["Submitted", (task) => when(task.created), "number extra"],
];

/** @type {Column<Stage>[]} */
const STAGES = [
  ["Stage", (stage) => stage.name],
  ["Tool", (stage) => code(stage.tool), "extra"],
  ["Status", (stage) => badge(stage.status)],
  ["Calls", (stage) => (stage.calls ? `${number(stage.calls_done ?? 0)} of ${number(stage.calls)}` : ""), "extra"],
  ["Error", (stage) => stage.error, "prose"],
];

/** @type {Column<LogLine>[]} */
const LOG = [
  ["Time", (line) => when(line.time)],
  ["Stage", (line) => line.stage, "extra"],
  ["Entry", (line) => asText(line.message), "prose"],
];

/** @param {string} task_id */
async function decisionCards(task_id) {
  /** @type {{cards: {stage: string}[]}} */
  const { cards } = await toolData("get_decision_cards", { task_id });
  const shown = cards.map(({ stage, ...rest }) => card(`Decision card: ${stage}`, allFacts(rest)));
  return el("div", { class: "columns" }, shown);
}

/** @param {string} task_id */
async function manifest(task_id) {
  /** @type {{outputs: Output[]}} */
  const { outputs } = await toolData("get_result_manifest", { task_id });
  const opened = el("div");
  /** @param {Output} output */
  const opener = ({ stage, result_id }) =>
    el("button", { class: "plain", "aria-label": `Read the result of ${stage}`, click: () => fill(opened, storedResult(result_id)) }, "Read");
  /** @type {Column<Output>[]} */
  const columns = [
    ["Stage", (output) => output.stage],
    ["SHA-256", (output) => code(output.sha256), "extra"],
    ["Size", (output) => bytes(output.bytes), "number"],
    ["Result", opener, "number"],
  ];
  return card("Results", outputs.length > 0 ? table(columns, outputs) : note("None yet."), opened);
}

/** @param {string} task_id */
async function taskPage(task_id) {
  const { title, status, stages, approval_id, ...rest } = await toolData("get_task", { task_id });
  const review = approval_id && link(address("approvals", approval_id), "Review in the inbox");
  const records = link(`#audit?${new URLSearchParams({ task_id })}`, "Its audit records");
  return [
    row(heading(link("#tasks", "Tasks"), " / ", title), badge(status)),
    card("", allFacts({ ...rest, stages_done: null, stages_total: null }), row(review, records)),
    card("Stages", table(STAGES, stages)),
    later(decisionCards(task_id)),
    later(manifest(task_id)),
    later(toolData("get_task_logs", { task_id }).then(({ logs }) => card("Log", table(LOG, logs)))),
  ];
}

/** @param {Visit} visit */
export async function tasksPage({ parts: [id], query }) {
  if (id) return taskPage(id);
  const { tasks, next_offset } = await toolData("list_tasks", { offset: Number(query.offset ?? 0) });
  if (tasks.length === 0)
    return [heading("Tasks"), card("", empty("No tasks of yours", "An agent starts one with submit_task."))];
  return [heading("Tasks"), card("", table(TASKS, tasks), next_offset && link(`#tasks?offset=${next_offset}`, "Older tasks"))];
}
