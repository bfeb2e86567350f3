// The children: how they are, what they offer, and what has changed in that.
import { get, post, toolData } from "./api.js";
import { callsChart, callsPerMinute, latencyChart, sparkline, summary } from "./charts.js";
import { announce, el, fill } from "./dom.js";
import { asText, counted, milliseconds, number, shortened } from "./format.js";
import { address, badge, block, button, card, code, empty, eventually, facts, form, heading, later, link, note, problem, row, table } from "./widgets.js";

/** @import { Visit } from "./app.js" */
/** @import { Activity } from "./charts.js" */
/** @import { Column } from "./widgets.js" */

/**
 * @typedef {{server: string, state: string, breaker: string, transport: string, revision: string,
 *   tools: number, connections: number, in_flight: number, queued: number, restarts: number,
 *   last_error: string, stderr?: string[]}} Server
 * @typedef {{name: string, tier: string, preapproved: boolean, description: string}} Tool
 * @typedef {{prefixed_name: string, server: string, tier: string, description: string, score: number}} Hit
 * @typedef {{server: string, tool: string, state: string, seen_fingerprint: string,
 *   tier_held: boolean, changes: {path: string, before?: unknown, after?: unknown}[]}} Pin
 */

const RECENT = { since: "1h" };
const SHORT_LIST = 25;

/** @param {Server} server */
const stateOf = (server) => [badge(server.state), server.breaker !== "closed" && badge(server.breaker, "breaker ")];

/**
 * @param {Activity} activity
 * @param {string} server
 */
const seriesOf = (activity, server) =>
  Object.hasOwn(activity.servers, server) ? activity.servers[server] : undefined;

/**
 * @param {Server[]} servers
 * @param {Promise<Activity | undefined>} coming
 */
function serverTable(servers, coming) {
  /** @type {(show: (activity: Activity, series: Activity["all"]) => Node | string) => Column<Server>[1]} */
  const measured = (show) => (server) =>
    later(coming.then((activity) => {
      const series = activity && seriesOf(activity, server.server);
      return series ? show(activity, series) : el("span", { class: "quiet" }, "–");
    }));
  /** @type {Column<Server>[]} */
  const columns = [
    ["Server", (one) => link(address("fleet", one.server), one.server), "prose"],
    ["State", stateOf],
    ["Tools", (one) => number(one.tools), "number"],
    ["In flight", (one) => one.in_flight, "number extra"],
    ["Queued", (one) => one.queued, "number extra"],
    ["Calls a minute", measured(callsPerMinute), "number extra"],
    ["Median", measured((_, series) => milliseconds(series.p50)), "number"],
    ["Last hour", measured(sparkline), "number extra"],
  ];
  const place = el("div", {}, table(columns, servers, SHORT_LIST));
  const filter = el("input", { type: "search", placeholder: "Filter by name or state", "aria-label": "Filter servers" });
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    const matching = servers.filter((one) => `${one.server} ${one.state}`.toLowerCase().includes(wanted));
    fill(place, table(columns, matching, SHORT_LIST));
  });
  return [servers.length > SHORT_LIST && row(filter), place];
}

/** @param {string} query */
async function searchResults(query) {
  /** @type {Hit[]} */
  const hits = (await toolData("find_tools", { query })).results;
  announce(`${counted(hits.length, "tool")} found`);
  if (hits.length === 0) return note("No tool matches.");
  /** @type {Column<Hit>[]} */
  const columns = [
    ["Tool", (hit) => code(hit.prefixed_name)],
    ["Tier", (hit) => badge(hit.tier)],
    ["Description", (hit) => shortened(hit.description ?? "", 300), "prose about"],
    ["Score", (hit) => hit.score.toFixed(2), "number extra"],
  ];
  return table(columns, hits);
}

function searchCard() {
  const results = el("div");
  const query = el("input", { type: "search", required: true, placeholder: "What should a tool do?", "aria-label": "Search tools" });
  const search = () => eventually(results, searchResults(query.value));
  return card("Search as an agent does", form(search, query, el("button", {}, "Find tools")), results);
}

/**
 * @param {Pin} pin
 * @param {boolean} mayAccept
 */
function changeCard({ server, tool, state, seen_fingerprint, tier_held, changes }, mayAccept) {
  const actions = row();
  const accept = async () => {
    await post("pins/accept", { server, tool, seen_fingerprint });
    fill(actions, badge("accepted"));
    announce(`The change to ${tool} is accepted.`);
  };
  fill(actions, mayAccept ? button("Accept this change", accept) : note("Accepting needs the scope approve."));
  return card(
    "",
    row(el("h2", {}, code(tool), " of ", server), badge(state)),
    tier_held && note("It now calls itself read-only. Once that is accepted, its calls need no confirmation."),
    changes.flatMap(({ path, before, after }) => [
      note(code(path)),
      before !== undefined && el("pre", { class: "before" }, `- ${asText(before, 2)}`),
      after !== undefined && el("pre", { class: "after" }, `+ ${asText(after, 2)}`),
    ]),
    actions,
  );
}

/**
 * @param {Visit["me"]} me
 * @param {string} [server]
 */
async function changes(me, server) {
  if (!me.scopes.includes("admin")) return null;
  /** @type {Pin[]} */
  const pins = (await get("pins")).pins.filter((/** @type {Pin} */ pin) => pin.server === (server ?? pin.server));
  const shown = pins.slice(0, SHORT_LIST).map((pin) => changeCard(pin, me.scopes.includes("approve")));
  return [...shown, pins.length > shown.length && note(`${counted(pins.length - shown.length, "more change")} will follow once these are accepted.`)];
}

/** @param {string} server */
async function toolsCard(server) {
  /** @type {{tools: Tool[], withheld: {name: string, reason: string}[]}} */
  const { tools, withheld } = await get("fleet/tools", { server });
  /** @type {Column<Tool>[]} */
  const columns = [
    ["Tool", (tool) => code(tool.name)],
    ["Tier", (tool) => [badge(tool.tier), tool.preapproved && badge("preapproved")]],
    ["Description", (tool) => tool.description, "prose about"],
  ];
  return card(
    "Tools",
    tools.length > 0 ? table(columns, tools) : note("It offers none that your scopes cover."),
    withheld.map(({ name, reason }) => note(code(name), ` is withheld: ${reason}`)),
  );
}

/** @param {string} server */
async function chartCards(server) {
  /** @type {Activity} */
  const activity = await get("audit/activity", { ...RECENT, server });
  const { all } = activity;
  if (all.calls === 0) return card("Calls", note("None in the last hour."));
  return el(
    "div",
    { class: "columns" },
    card("Calls", callsChart(activity, all), note(summary(activity, all))),
    card("Latency", latencyChart(activity, all), note(link(`#audit?${new URLSearchParams({ server })}`, "See these calls in the audit log"))),
  );
}

/**
 * @param {Visit["me"]} me
 * @param {Server} server
 */
function serverPage(me, server) {
  const { connections, in_flight, queued, restarts, stderr = [] } = server;
  return [
    row(heading(link("#fleet", "Fleet"), " / ", server.server), stateOf(server)),
    card(
      "",
      server.last_error && problem(server.last_error),
      facts([
        ["Transport", [server.transport, server.revision && `, revision ${server.revision}`]],
        ["Breaker", server.breaker.replace("_", " ")],
        ["Load", `${counted(connections, "connection")}, ${in_flight} in flight, ${queued} queued`],
        ["Restarts", `${restarts}`],
      ]),
      stderr.length > 0 && el("details", {}, el("summary", {}, "Its last lines on stderr"), block(stderr.join("\n"))),
    ),
    later(chartCards(server.server)),
    later(changes(me, server.server)),
    later(toolsCard(server.server)),
  ];
}

/** @param {Visit} visit */
export async function fleetPage({ me, parts: [name] }) {
  /** @type {{servers: Server[], catalog_problem: string}} */
  const { servers, catalog_problem } = await get("fleet");
  const chosen = servers.find((one) => one.server === name);
  if (chosen) return serverPage(me, chosen);
  const troubled = (/** @type {Server} */ one) => Number(one.breaker !== "closed" || ["failed", "invalid", "restarting"].includes(one.state));
  servers.sort((a, b) => troubled(b) - troubled(a));
  const tools = servers.reduce((sum, one) => sum + one.tools, 0);
  const activity = get("audit/activity", RECENT).catch(() => undefined);
  return [
    heading("Fleet"),
    catalog_problem && problem(`The catalog file is not in use: ${catalog_problem}`),
    searchCard(),
    servers.length === 0
      ? card("", empty("No servers yet", "Add them to the fleet catalog, or copy a client's list with graph-os import."))
      : card(
          `${counted(servers.length, "server")}, ${counted(tools, "tool")}`,
          serverTable(servers, activity),
          me.local && note("States and queues are this console's own. Calls are those of every process."),
        ),
    later(changes(me)),
  ];
}
