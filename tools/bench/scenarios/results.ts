import { type Bench, median, milliseconds, type Row } from "../frame/bench.ts";
import { graphOs } from "../frame/graph_os.ts";
import { megabytes, peakMegabytes } from "../frame/usage.ts";

export const about = "a result of 100 MB: storing it, its first and last page, and a search";

const PAGE_READS = 200;

async function storeAndRead(bench: Bench, bytes: number): Promise<Row> {
  const ours = await graphOs(bench);
  const client = await ours.box.raw({ transport: "http", url: ours.url, era: "modern" });
  await client.call("echo", { text: "starts the child" });
  const before = megabytes(ours.pid);
  let stored = { result_id: "", pages: 0 };
  const storing = await milliseconds(async () => {
    stored = (await client.call("fill", { bytes }))._meta["graph-os/result"];
  });
  const memory = peakMegabytes(ours.pid) - before;
  const read = (args: object, expect: string) =>
    milliseconds(async () => {
      const { content } = await client.call("read_result", {
        result_id: stored.result_id,
        ...args,
      });
      if (!content[0].text.includes(expect)) throw new Error(content[0].text);
    });
  const first: number[] = [];
  const last: number[] = [];
  for (let i = 0; i < PAGE_READS; i++) {
    first.push(await read({ page: 1 }, "xxx"));
    last.push(await read({ page: stored.pages }, "xxx"));
  }
  const search = await read({ search: "absent" }, "No line");
  await ours.stop();
  return {
    "storing, ms": storing,
    "peak growth, MiB": memory,
    "first page, ms": median(first),
    "last page, ms": median(last),
    "search, ms": search,
  };
}

export async function run(bench: Bench): Promise<void> {
  const bytes = bench.scaled(100e6);
  const { "graph-os": row } = await bench.compare(`A result of ${bytes / 1e6} MB`, {
    "graph-os": () => storeAndRead(bench, bytes),
  });
  bench.atMost(
    "the last page's time over the first's",
    row["last page, ms"] / row["first page, ms"],
    2,
  );
  bench.atMost("memory for storing, over its size", (row["peak growth, MiB"] * 2 ** 20) / bytes, 3);
}
