// One use of each built-in tool, route and subcommand, whose input grows with the service's stock.
// Left out are those that wait for a person: `login`, `console`, `approvals approve` and signing in.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";

import { httpRequest } from "../../../tests/e2e/support/index.js";
import { echoStages, type Stocked, times } from "./stocked.ts";

/** Is timed. `run` counts up, for jobs that need a new name each time. */
export type Job = (on: Stocked, run: number) => Promise<unknown>;

const tool =
  (name: string, args: (on: Stocked, run: number) => object = () => ({})): Job =>
  (on, run) =>
    on.call(name, args(on, run));

const actions = (name: string, all: Record<string, (on: Stocked, run: number) => object>) =>
  Object.fromEntries(
    Object.entries(all).map(([action, args]) => [
      `${name} ${action}`,
      tool(name, (on, run) => ({ action, ...args(on, run) })),
    ]),
  );

const text = (on: Stocked): string => "some words\n".repeat(on.count(10_000));
const edge = { source_id: "n1", target_id: "n2", rel_type: "knows" };

export const tools: Record<string, Job> = {
  find_tools: tool("find_tools", (on) => ({ query: "reads a record ".repeat(on.count(2)) })),
  list_catalog: tool("list_catalog"),
  "list_catalog of a server": tool("list_catalog", () => ({ server: "wide" })),
  load_tools: tool("load_tools", (on) => ({ tools: times(on.count(10), (i) => `wide__tool${2 * i + 1}`) })),
  unload_tools: tool("unload_tools", () => ({ servers: ["wide"] })),
  get_tool_schema: tool("get_tool_schema", () => ({ name: "wide__tool1" })),
  multiplexer_status: tool("multiplexer_status"),
  call_read_tool: tool("call_read_tool", (on) => ({ name: "measure", arguments: { text: text(on) } })),
  call_tool: tool("call_tool", (on) => ({ name: "store", arguments: { text: text(on) } })),
  read_result: tool("read_result", (on) => ({ result_id: on.resultId, page: 2 })),
  "read_result search": tool("read_result", (on) => ({ result_id: on.resultId, search: "xx" })),
  audit_search: tool("audit_search", () => ({ tool: "none" })),
  graph_query: tool("graph_query", () => ({ cypher: "MATCH (a)-->(b) RETURN b.id, count(a) AS n ORDER BY n" })),
  graph_search: tool("graph_search", () => ({ query: "works likes" })),
  ...actions("graph_analyze", {
    schema: () => ({}),
    inspect: () => ({ node_id: "n1" }),
    path: () => ({ source_id: "n1", target_id: "n7" }),
    pagerank: () => ({}),
    components: () => ({}),
  }),
  ...actions("graph_write", {
    add_node: (on, run) => ({ node_id: `new${run}`, node_type: "Note", properties: { text: text(on) } }),
    compare_and_set: (_, run) => ({ node_id: `new${run}`, conditions: { run: null }, updates: { run } }),
    delete_node: (_, run) => ({ node_id: `new${run}` }),
    add_edge: () => edge,
    delete_edge: () => edge,
    bulk_ingest: (on, run) => ({
      nodes: times(on.count(200), (i) => ({ node_id: `bulk${run}-${i}`, node_type: "Note" })),
    }),
    cypher: (_, run) => ({ cypher: "MATCH (n:kind1) SET n.run = $run", params: { run } }),
  }),
  ...actions("workspace_file", {
    write: (on) => ({ path: "large.txt", content: text(on) }),
    read: () => ({ path: "large.txt" }),
    edit: () => ({ path: "large.txt", old_text: "some", new_text: "other", replace_all: true }),
    list: () => ({ path: "many" }),
    delete: () => ({ path: "large.txt" }),
  }),
  list_tasks: tool("list_tasks"),
  ...Object.fromEntries(
    ["get_task", "get_task_logs", "get_decision_cards", "get_result_manifest"].map((name) => [
      name,
      tool(name, (on) => ({ task_id: on.taskId })),
    ]),
  ),
  "submit_task, resume_task, cancel_task": async (on) => {
    const stages = [{ name: "wait", tool: "echo", arguments: { text: "" }, checkpoint: true }];
    const all = [...stages, ...echoStages(on.count(1000))];
    const { task_id } = await on.call("submit_task", { title: "held", stages: all });
    for (const name of ["resume_task", "cancel_task"]) await on.call(name, { task_id });
  },
};

async function fetched(on: Stocked, path: string, body?: object): Promise<void> {
  const response = await httpRequest(on.url + path, { token: on.token, body });
  const answer = await response.text();
  if (response.status !== 200) throw new Error(`${path}: ${response.status} ${answer}`);
}

const paths = [
  ...["/health", "/health/ready", "/metrics", "/.well-known/oauth-protected-resource", "/console"],
  ...["/console/sign-in", "/api/mcp/tools", "/api/mcp/openapi.json"],
  ...[
    ...["me", "approvals", "fleet", "fleet/tools?server=wide", "pins", "audit", "audit/activity"],
    ...["audit/export.csv", "audit/export.jsonl", "audit/verify", "audit/findings"],
  ].map((path) => `/api/admin/${path}`),
];

export const routes: Record<string, Job> = {
  ...Object.fromEntries(paths.map((path) => [`GET ${path}`, (on: Stocked) => fetched(on, path)])),
  "POST /api/mcp/tools/{name}": (on) => fetched(on, "/api/mcp/tools/measure", { text: text(on) }),
  "POST /api/admin/tools/{name}": (on) => fetched(on, "/api/admin/tools/measure", { text: text(on) }),
  "GET /api/mcp/sse, POST /api/mcp/messages": async (on) => {
    const client = new Client({ name: "bench", version: "1" });
    const requestInit = { headers: on.headers };
    await client.connect(new SSEClientTransport(new URL(`${on.url}/api/mcp/sse`), { requestInit }));
    const { isError } = await client.callTool({ name: "measure", arguments: { text: text(on) } });
    await client.close();
    if (isError) throw new Error("the call failed");
  },
  "GET /api/admin/approvals/{id}": async (on) => fetched(on, `/api/admin/approvals/${await on.propose()}`),
  ...Object.fromEntries(
    ["approve", "deny"].map((verdict) => [
      `POST /api/admin/approvals/{id}/${verdict}`,
      async (on: Stocked) => fetched(on, `/api/admin/approvals/${await on.propose()}/${verdict}`, {}),
    ]),
  ),
};

function succeeded(args: string[], ended: { code: number | null; stdout: string; stderr: string }): void {
  if (ended.code !== 0) throw new Error(`${args.join(" ")}: ${ended.stdout}${ended.stderr}`);
}

export async function ran(on: Stocked, args: string[], input?: string, env: object = {}): Promise<void> {
  succeeded(args, await on.box.run(args, { env: { ...on.env, ...env }, input }));
}

const plainCommands = [
  ...["doctor --only config", "fleet", "find ledger", "approvals list", "pins list", "pins diff"],
  ...["audit list", "audit verify", "audit findings", "tasks list", "secret list", "pins accept"],
];

export const commands: Record<string, Job> = {
  "secret set": (on, run) => ran(on, ["secret", "set", `name${run}`], "secret".repeat(on.count(100))),
  ...Object.fromEntries(plainCommands.map((line) => [line, (on: Stocked) => ran(on, line.split(" "))])),
  call: (on) => ran(on, ["call", "measure", JSON.stringify({ text: "x".repeat(on.count(10_000)) })]),
  "secret rm": (on, run) => ran(on, ["secret", "rm", `name${run}`]),
  "init, token": async (on, run) => {
    const env = { AGENT_UTILITIES_CONFIG_DIR: on.box.path(`fresh${run}`) };
    const bare = async (...args: string[]) => succeeded(args, await on.box.run(args, { env }));
    await bare("init", "--profile", "single-node-prod", "--local-issuer");
    await bare("token", "--subject", "s".repeat(on.count(20)));
  },
  ...Object.fromEntries(
    ["show", "deny"].map((action) => [
      `approvals ${action}`,
      async (on: Stocked) => ran(on, ["approvals", action, await on.propose()]),
    ]),
  ),
  "tasks show": (on) => ran(on, ["tasks", "show", on.taskId]),
  "graph query": (on) => ran(on, ["graph", "query", "MATCH (n) RETURN n.id"]),
  "graph export": (on, run) => ran(on, ["graph", "export", `export${run}.jsonl`]),
  "graph import": (on) => ran(on, ["graph", "import", on.graphFile]),
  import: (on, run) => {
    const servers = times(on.count(50), (i) => [`server${i}`, { command: "true", args: [`${i}`] }]);
    const file = on.box.write("client.json", { mcpServers: Object.fromEntries(servers) });
    return ran(on, ["import", "--no-start", file], undefined, { MCP_CONFIG: on.box.path(`imported${run}.json`) });
  },
};
