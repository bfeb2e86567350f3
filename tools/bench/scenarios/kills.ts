import { readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { fixture, refusalOf, textOf } from "../../../tests/e2e/support/index.js";
import { type Bench, type Box, median } from "../frame/bench.ts";
import { graphOs } from "../frame/graph_os.ts";

export const about = "load on a healthy child while another, also in use, is killed every second";

const WRITERS = 4;

/** What became of the writes to the child that is killed. */
interface Tally {
  sent: number;
  stored: string[];
  notRun: string[];
  unknown: string[];
}

async function keepWriting(box: Box, url: string, tally: Tally, stop: AbortSignal): Promise<void> {
  const client = await box.raw({ transport: "http", url });
  while (!stop.aborted) {
    const text = `note ${++tally.sent}`;
    const result = await client.call("victim__write", { text });
    if (textOf(result) === `stored ${text}`) tally.stored.push(text);
    else tally[refusalOf(result).executed === "no" ? "notRun" : "unknown"].push(text);
    await sleep(10);
  }
  const ids = client.messages.all.map((message: { id: number }) => message.id);
  if (new Set(ids).size !== ids.length) throw new Error("a request was answered twice");
}

/** Kills the victim's process, if it has one now. */
function killVictim(pidFile: string): number {
  try {
    const pid = Number(readFileSync(pidFile, "utf8"));
    if (pid === 0) return 0;
    // A number that has been used once may soon be another process's.
    rmSync(pidFile);
    return Number(process.kill(pid, "SIGKILL"));
  } catch {
    return 0;
  }
}

export async function run(bench: Bench): Promise<void> {
  const files = bench.sandbox();
  const [pidFile, journal] = [files.path("pid"), files.write("journal", "")];
  const { command, args } = fixture();
  const victim = {
    command: "sh",
    args: ["-c", 'echo $$ > "$0"; exec "$@"', pidFile, command, ...args],
    env: { FIXTURE_WRITES: journal },
    preapproved: ["write"],
    max_restarts: 10_000,
  };
  const ours = await graphOs(bench, { catalog: { victim } });
  const tally: Tally = { sent: 0, stored: [], notRun: [], unknown: [] };
  const stop = new AbortController();
  const writers = Array.from({ length: WRITERS }, () =>
    keepWriting(ours.box, ours.url, tally, stop.signal),
  );

  // Calm and troubled runs take turns until the killing has lasted a minute.
  const rate = async (): Promise<number> => (await bench.load(await ours.target(), 32)).rate;
  const [calm, troubled]: number[][] = [[], []];
  let kills = 0;
  for (let left = bench.scaled(60); left > 0; left -= bench.options.seconds) {
    const stored = tally.stored.length;
    while (tally.stored.length === stored) await sleep(10);
    calm.push(await rate());
    kills += killVictim(pidFile);
    const killing = setInterval(() => (kills += killVictim(pidFile)), 1000);
    troubled.push(await rate().finally(() => clearInterval(killing)));
  }
  stop.abort();
  await Promise.all(writers);

  const lines = readFileSync(journal, "utf8").split("\n").slice(0, -1);
  const ran = new Set(lines);
  const { sent, stored, notRun, unknown } = tally;
  bench.table("The healthy child", {
    calm: { "calls/s": median(calm) },
    "during the kills": { "calls/s": median(troubled) },
  });
  bench.table("The killed child", {
    writes: { kills, sent, stored: stored.length, "not run": notRun.length, unknown: unknown.length },
  });
  bench.atLeast("the healthy child's share of its rate", median(troubled) / median(calm), 0.8);
  bench.atMost("writes that ran twice", lines.length - ran.size, 0);
  const untrue = [...stored.filter((one) => !ran.has(one)), ...notRun.filter((one) => ran.has(one))];
  bench.atMost("answers that were wrong about whether the write ran", untrue.length, 0);
}
