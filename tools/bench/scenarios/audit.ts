import { globSync, statSync } from "node:fs";

import { type Bench, type Box, milliseconds, type Row } from "../frame/bench.ts";
import { graphOs } from "../frame/graph_os.ts";

export const about = "reading the audit log of a million calls, beside sha256sum";

const filesOf = (box: Box): string[] => globSync(box.path("state/audit/*.jsonl"));

async function time(box: Box, args: string[], expect: string, command?: string): Promise<Row> {
  const ms = await milliseconds(async () => {
    const { code, stdout, stderr } = await box.run(args, { command });
    if (code !== 0 || !stdout.includes(expect)) throw new Error(`${stdout}${stderr}`);
  });
  return { ms };
}

/** The sandbox of a service that has answered at least `calls` calls, and ended. */
async function afterCalls(bench: Bench, calls: number): Promise<Box> {
  const ours = await graphOs(bench);
  await (await ours.box.raw({ transport: "http", url: ours.url })).call("echo", { text: "first" });
  for (let made = 1; made < calls;)
    made += (await bench.load(await ours.target(), 32)).rate * bench.options.seconds;
  await ours.stop();
  return ours.box;
}

export async function run(bench: Bench): Promise<void> {
  const full = await afterCalls(bench, bench.scaled(1e6));
  const nearlyEmpty = await afterCalls(bench, 1);
  const { records } = (await full.run(["audit", "verify", "--json"])).json;
  const bytes = filesOf(full).reduce((sum, file) => sum + statSync(file).size, 0);
  const rows = await bench.compare(`${records} records, ${Math.round(bytes / 1e6)} MB`, {
    sha256sum: () => time(full, filesOf(full), ".jsonl", "sha256sum"),
    "audit verify": () => time(full, ["audit", "verify"], "OK"),
    "audit list": () => time(full, ["audit", "list"], "echo"),
    "audit list, nearly empty": () => time(nearlyEmpty, ["audit", "list"], "echo"),
    "audit list, no match": () => time(full, ["audit", "list", "--tool", "none"], "No audit"),
    "audit findings": () => time(full, ["audit", "findings"], "No findings"),
  });
  const ratio = (a: string, b: string) => rows[a].ms / rows[b].ms;
  bench.atLeast("audit verify's speed over sha256sum's", ratio("sha256sum", "audit verify"), 1 / 3);
  bench.atMost(
    "the newest page's time over a nearly empty log's",
    ratio("audit list", "audit list, nearly empty"),
    3,
  );
}
