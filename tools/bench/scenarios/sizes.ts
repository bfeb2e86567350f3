import { type Bench, milliseconds, type Row } from "../frame/bench.ts";
import { accepts, type Call, type Gateway } from "../frame/gateway.ts";
import { graphOs } from "../frame/graph_os.ts";
import { supergateway } from "../frame/peers.ts";
import { wrk } from "../frame/wrk.ts";

export const about = "arguments and results of 1 KB, 100 KB and 10 MB, at four connections";

const sizes = { "1 KB": 1e3, "100 KB": 1e5, "10 MB": 1e7 };

const withArgument = (bytes: number): Call => ({
  tool: "measure",
  arguments: { text: "x".repeat(bytes) },
  expect: `"${bytes} bytes"`,
});

const withResult = (bytes: number): Call => ({
  tool: "fill",
  arguments: { bytes },
  expect: `${"x".repeat(99)}\\n`,
});

/** Calls a second at each size that the gateway accepts. */
async function rates(bench: Bench, gateway: Gateway, call: (bytes: number) => Call): Promise<Row> {
  const row: Row = {};
  for (const [size, bytes] of Object.entries(sizes)) {
    const target = await gateway.target(call(bytes));
    if (!(await accepts(target).catch(() => false))) continue;
    // Long enough for a dozen calls, however slow each is.
    const dozen = Math.ceil((await milliseconds(() => accepts(target))) * 0.012);
    row[size] = (await wrk(target, 4, Math.max(bench.options.seconds, dozen))).rate;
    // One more call waits for those that wrk left behind, which would slow the next contender.
    await accepts(target);
  }
  return row;
}

async function compare(
  bench: Bench,
  title: string,
  call: (bytes: number) => Call,
  gateways: Record<string, Gateway>,
): Promise<void> {
  const contenders = Object.entries(gateways).map(
    ([name, gateway]) => [name, () => rates(bench, gateway, call)] as const,
  );
  const rows = await bench.compare(`${title}, calls/s`, Object.fromEntries(contenders));
  const { supergateway: theirs, ...ours } = rows;
  for (const [name, row] of Object.entries(ours)) {
    for (const [size, rate] of Object.entries(theirs))
      bench.atLeast(`${name}: rate over supergateway's at ${size}`, row[size] / rate, 2);
    bench.atMost(`${name}: time a byte, 10 MB over 100 KB`, row["100 KB"] / row["10 MB"] / 100, 2);
  }
}

export async function run(bench: Bench): Promise<void> {
  const both = { "graph-os": await graphOs(bench), supergateway: await supergateway(bench) };
  await compare(bench, "Arguments", withArgument, both);
  // By default a large result is stored and its first page sent. The peer sends all of it.
  const whole = await graphOs(bench, { settings: { RESULT_INLINE_BYTES: 2 * sizes["10 MB"] } });
  await compare(bench, "Results", withResult, { ...both, "graph-os, not paged": whole });
}
