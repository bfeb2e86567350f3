// A service in which everything that can be counted is `size` times the usual.
import { accept, eventually } from "../../../tests/e2e/support/index.js";
import { allListed, fleetOf } from "../../../tests/e2e/support/tool_search.js";
import type { Bench } from "./bench.ts";
import { importGraph, writeGraph } from "./graph_data.ts";
import { configure, type GraphOs, serve } from "./graph_os.ts";

/** What a built-in returns as its structured content, or else as its `_meta`. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Fields = Record<string, any>;

export interface Stocked extends GraphOs {
  /** `usual` times the size. */
  count(usual: number): number;

  /** Calls a tool and confirms it. A refusal throws. */
  call(tool: string, args?: object): Promise<Fields>;

  /** Makes a write wait for a person, and gives its approval's id. */
  propose(): Promise<string>;

  /** The variables of a terminal command, and a token, that may do everything. */
  env: object;
  token: string;
  graphFile: string;
  resultId: string;
  taskId: string;
}

export const times = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index));

export const echoStages = (items: number): object[] => [
  { name: "echo", tool: "echo", arguments: { text: { $item: "" } }, for_each: times(items, String) },
];

/** Half of the tools are one server's, and the others come ten to a server. */
function madeUpTools(count: number): object[] {
  return times(count, (i) => ({
    server: i % 2 ? "wide" : `narrow${Math.floor(i / 20)}`,
    name: `tool${i}`,
    description: `Reads record kind${i % 97} of ledger${i % 31}`,
    inputSchema: { type: "object", properties: { id: { type: "string" } } },
  }));
}

export async function stocked(bench: Bench, size: number): Promise<Stocked> {
  const count = (usual: number) => bench.scaled(usual * size);
  const tools = madeUpTools(count(200));
  const workspace = bench.sandbox();
  const catalog = await fleetOf(bench, tools);
  const box = configure(bench, { catalog, settings: { WORKSPACE_ROOT: workspace.root } });
  const graphFile = writeGraph(box, count(2000));
  await importGraph(box, graphFile);
  const ours = await serve(box);

  const who = { subject: "alice", scope: "admin approve", claims: { client_id: "graph-os-console" } };
  const way = { transport: "http", url: ours.url, era: "legacy" };
  const client = await box.raw({ ...way, elicit: () => accept() });
  const formless = await box.raw(way);
  await allListed(client, tools.length + 4);
  const call = async (tool: string, args: object = {}): Promise<Fields> => {
    const result = await client.call(tool, args);
    if (result.isError) throw new Error(`${tool}: ${result.content[0].text}`);
    return result.structuredContent ?? result._meta ?? {};
  };
  let proposals = 0;
  const propose = async (): Promise<string> =>
    (await formless.call("store", { text: `${++proposals}` }))._meta["graph-os/error"].approval_id;

  for (let i = 0; i < count(8); i++) await propose();
  for (let i = 0; i < count(100); i++)
    await call("workspace_file", { action: "write", path: `many/${i}.txt`, content: "x" });
  for (let i = 0; i < count(5); i++) {
    const submitted = await call("submit_task", { title: "small", stages: echoStages(1) });
    await eventually(async () => (await call("get_task", submitted)).ended);
  }
  // Its calls also fill the audit log.
  const task = await call("submit_task", { title: "large", stages: echoStages(count(5000)) });
  await eventually(async () => (await call("get_task", task)).ended, { timeout: 120_000 });
  const resultId = (await call("fill", { bytes: count(1e6) }))["graph-os/result"].result_id;
  const identity = { env: box.identity(who), token: box.token(who) };
  return { ...ours, ...identity, count, call, propose, graphFile, resultId, taskId: task.task_id };
}
