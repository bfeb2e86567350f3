import { isAlive } from "../../../tests/e2e/support/index.js";
import { type Bench, median, type Row } from "../frame/bench.ts";
import { Flood } from "../frame/flood.ts";
import { type Abuse, abuses } from "../frame/floods.ts";
import { startGoodCaller } from "../frame/good_caller.ts";
import { echoChild } from "../frame/gateway.ts";
import { serve } from "../frame/graph_os.ts";
import { capMemory } from "../frame/memory_cap.ts";
import { peakMegabytes } from "../frame/usage.ts";

export const about = "floods under a 512 MB cap, beside a good caller; ABUSES=PATTERN picks some";
export const onlyByName = true;

const CAP = 512;

/** Runs one abuse against a gateway of its own, and gives its figures and all that went wrong. */
async function suffer(bench: Bench, abuse: Abuse): Promise<{ row: Row; faults: string[] }> {
  const { box, url, pid, stop } = await serve(
    bench.sandbox({ catalog: { echo: { command: echoChild, prefix: "" } } }),
  );
  const uncap = capMemory(pid, CAP);
  if (uncap) bench.after(uncap);
  const flood = new Flood(box, url);
  // A token that has been verified gets more room than a new one.
  await flood.request("/api/mcp/tools/echo", { text: "" });
  const stopGoodCaller = await startGoodCaller(box, url);
  const faults: string[] = [];
  await abuse.run(flood).catch((error) => faults.push(`the flood failed: ${error}`));
  const good = await stopGoodCaller();
  const peak = isAlive(pid) ? peakMegabytes(pid) : NaN;
  flood.close();
  await stop();

  const { refusals, admitted = [], seconds = 5 } = abuse;
  const refused = refusals.flatMap((ending) => flood.endings[ending] ?? []);
  const slowest = Math.max(0, ...refused);
  const endings = Object.entries(flood.endings).map(([ending, all]) => `${all.length} × ${ending}`);
  console.log(`  ${endings.join(", ")}${uncap ? "" : " (no cgroup can be made: judged by peak memory)"}`);
  if (!(peak <= CAP)) faults.push(Number.isNaN(peak) ? "the gateway died" : "memory passed the cap");
  if (slowest > seconds * 1000) faults.push(`a refusal took more than ${seconds} s`);
  for (const ending of Object.keys(flood.endings))
    if (![...refusals, ...admitted].includes(ending)) faults.push(`an attempt ended as ${ending}`);
  faults.push(...new Set(good.failures.map((failure) => `the good caller failed at ${failure}`)));
  const row = {
    "peak MB": peak,
    refused: refused.length,
    ...(refused.length > 0 && { "p50 ms": median(refused), "max ms": slowest }),
    "good calls": good.milliseconds.length,
    failed: good.failures.length,
    "good p50 ms": median(good.milliseconds),
    "good max ms": Math.max(...good.milliseconds),
  };
  return { row, faults };
}

export async function run(bench: Bench): Promise<void> {
  const rows: Record<string, Row> = {};
  const failed: string[] = [];
  for (const [name, abuse] of Object.entries(abuses)) {
    if (!new RegExp(process.env.ABUSES ?? "").test(name)) continue;
    console.log(name);
    const { row, faults } = await suffer(bench, abuse);
    rows[name] = row;
    for (const fault of faults.slice(0, 8)) console.log(`  FAULT: ${fault}`);
    if (faults.length > 0) failed.push(name);
  }
  bench.table("Abuse", rows);
  bench.atMost("abuses that were not withstood", failed.length, 0);
  if (failed.length > 0) throw new Error(`not withstood: ${failed.join("; ")}`);
}
