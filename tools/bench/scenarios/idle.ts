import { setTimeout as sleep } from "node:timers/promises";

import type { Bench, Row } from "../frame/bench.ts";
import type { Gateway } from "../frame/gateway.ts";
import { graphOs } from "../frame/graph_os.ts";
import { mcpHub, supergateway } from "../frame/peers.ts";
import { megabytes, wakeUps } from "../frame/usage.ts";

export const about = "time from a cold start to the first answer, then memory and wake-ups at rest";

async function measure(bench: Bench, start: (bench: Bench) => Promise<Gateway>): Promise<Row> {
  const began = performance.now();
  const gateway = await start(bench);
  const startUp = performance.now() - began;
  await sleep(1000);
  const before = wakeUps(gateway.pid);
  await sleep(bench.options.seconds * 1000);
  const row = {
    "start-up ms": startUp,
    "idle MB": megabytes(gateway.pid),
    "wake-ups/s": (wakeUps(gateway.pid) - before) / bench.options.seconds,
  };
  await gateway.stop();
  return row;
}

export async function run(bench: Bench): Promise<void> {
  // Makes the signing key now, outside the timing.
  bench.sandbox().token();
  const { "graph-os": ours, "mcp-hub": hub } = await bench.compare("With one child", {
    "graph-os": () => measure(bench, graphOs),
    "mcp-hub": () => measure(bench, mcpHub),
    supergateway: () => measure(bench, supergateway),
  });
  bench.atMost("idle MB", ours["idle MB"], 25);
  bench.atMost("idle memory over mcp-hub's", ours["idle MB"] / hub["idle MB"], 0.25);
  bench.atMost("wake-ups a second", ours["wake-ups/s"], 2);
}
