import type { Bench, Row } from "../frame/bench.ts";
import { graphOs } from "../frame/graph_os.ts";
import { ownMegabytes } from "../frame/usage.ts";

export const about = "the heap over 5 million calls, half of them in one session";

export async function run(bench: Bench): Promise<void> {
  const total = bench.scaled(5_000_000);
  const ours = await graphOs(bench);
  const targets = [await ours.target(), await ours.sessionTarget()];
  const rows: Record<string, Row> = {};
  let calls = 0;
  for (const percent of [20, 40, 60, 80, 100]) {
    do for (const target of targets) calls += (await bench.load(target, 32)).calls;
    while (calls < (total * percent) / 100);
    rows[`${percent}%`] = { calls, MB: ownMegabytes(ours.pid) };
  }
  bench.table("Progress", rows);
  bench.atMost("memory at the end over that at 20%", rows["100%"].MB / rows["20%"].MB, 1.05);
}
