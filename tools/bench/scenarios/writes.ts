import type { Bench } from "../frame/bench.ts";
import { singleSyncs } from "../frame/disk.ts";
import { consent, graphOs, storeCall } from "../frame/graph_os.ts";

export const about = "writes at 32 connections, each confirmed in a form and synced to the audit log";

export async function run(bench: Bench): Promise<void> {
  const asking = await graphOs(bench, { echo: { parallel_writes: true } });
  const trusting = await graphOs(bench, { echo: { parallel_writes: true, preapproved: ["store"] } });
  const answers = await consent(asking);
  const rows = await bench.compare("Writes", {
    confirmed: async () => bench.rate(await asking.target(storeCall, answers)),
    preapproved: async () => bench.rate(await trusting.target(storeCall)),
    reads: async () => bench.rate(await asking.target()),
    "single syncs": () => ({
      "calls/s": singleSyncs(asking.box.path("syncs"), bench.options.seconds),
    }),
  });
  const rate = (name: string) => rows[name]["calls/s"];
  bench.atLeast(
    "confirmed writes a second, against the lesser of 10 times the syncs and half the reads",
    rate("confirmed"),
    Math.min(10 * rate("single syncs"), rate("reads") / 2),
  );
}
