import type { Bench, Row } from "../frame/bench.ts";
import { configure, graphOs } from "../frame/graph_os.ts";
import { mcpHub, nginx, supergateway } from "../frame/peers.ts";
import { pipelinedRate } from "../frame/pipeline.ts";
import { type Target, wrk } from "../frame/wrk.ts";

export const about = "governed echo calls: rate at 32 connections, latency at one";

const eras = ["graph-os, 2026-07-28", "graph-os, 2025-11-25"];
const stdio = "graph-os, stdio pipelined";

export async function run(bench: Bench): Promise<void> {
  const ours = await graphOs(bench);
  const targets: Record<string, Target> = {
    [eras[0]]: await ours.target(),
    [eras[1]]: await ours.sessionTarget(),
    "graph-os, compat JSON": ours.compatTarget(),
    nginx: await (await nginx(bench)).target(),
    "mcp-hub": await (await mcpHub(bench)).target(),
    supergateway: await (await supergateway(bench)).target(),
  };
  const contenders: Record<string, () => Promise<Row>> = {};
  for (const [name, target] of Object.entries(targets)) {
    // Not counted: it lets Node compile the peers' hot paths.
    await wrk(target, 32, 1);
    contenders[name] = async () => ({
      ...(await bench.rate(target)),
      ...(await bench.latency(target)),
    });
  }
  const local = configure(bench);
  contenders[stdio] = async () => ({
    "calls/s": await pipelinedRate(local, 32, bench.options.seconds),
  });
  const rows = await bench.compare("Echo calls", contenders);

  const ratio = (a: string, b: string, column: string) => rows[a][column] / rows[b][column];
  for (const era of eras) {
    bench.atLeast(`${era}: rate over nginx's`, ratio(era, "nginx", "calls/s"), 1);
    bench.atLeast(`${era}: rate over mcp-hub's`, ratio(era, "mcp-hub", "calls/s"), 4);
    bench.atMost(`${era}: p50 over nginx's`, ratio(era, "nginx", "p50 µs"), 1.2);
    bench.atMost(`${era}: p50 over mcp-hub's`, ratio(era, "mcp-hub", "p50 µs"), 1);
    bench.atMost(`${era}: p99 over mcp-hub's`, ratio(era, "mcp-hub", "p99 µs"), 0.2);
  }
  bench.atLeast("stdio's rate over HTTP's", ratio(stdio, eras[1], "calls/s"), 1);
}
