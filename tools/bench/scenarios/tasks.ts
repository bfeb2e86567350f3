import { accept, eventually } from "../../../tests/e2e/support/index.js";
import type { Bench } from "../frame/bench.ts";
import { graphOs } from "../frame/graph_os.ts";

export const about = "a task's for_each of read calls, beside direct calls";

export async function run(bench: Bench): Promise<void> {
  const ours = await graphOs(bench);
  const client = await ours.box.raw({ transport: "http", url: ours.url, era: "legacy", elicit: () => accept() });

  /** From submitting to the end, while another caller asks for the task's state. */
  async function forEach(count: number): Promise<{ "calls/s": number }> {
    const for_each = Array.from({ length: count }, (_, index) => `item ${index}`);
    const stages = [{ name: "echo", tool: "echo", arguments: { text: { $item: "" } }, for_each }];
    const started = Date.now();
    const { structuredContent: id } = await client.call("submit_task", { title: "bench", stages });
    const task = await eventually(async () => {
      const { structuredContent } = await client.call("get_task", id);
      return structuredContent.ended && structuredContent;
    });
    if (task.stages[0].calls_done !== count) throw new Error(`the task ${task.status}`);
    return { "calls/s": (1000 * count) / (Date.parse(task.ended) - started) };
  }

  const rows = await bench.compare("Tasks", {
    "10,000 items": () => forEach(bench.scaled(10_000)),
    "100,000 items": () => forEach(bench.scaled(100_000)),
    "direct calls": async () => bench.rate(await ours.target()),
  });
  bench.atLeast(
    "a for_each's share of the direct rate",
    rows["10,000 items"]["calls/s"] / rows["direct calls"]["calls/s"],
    0.25,
  );
}
