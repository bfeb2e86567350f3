import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { postgres } from "../../../tests/e2e/support/index.js";
import { type Bench, milliseconds, type Row } from "../frame/bench.ts";
import { accepts, echoCall } from "../frame/gateway.ts";
import { configure, consent, type GraphOs, serve, storeCall } from "../frame/graph_os.ts";
import { megabytes } from "../frame/usage.ts";
import type { Target } from "../frame/wrk.ts";

export const about = "replicas on PostgreSQL beside the embedded engine, and what they ask of it";

type Sql = (text: string) => Promise<string>;

const OURS = "FROM pg_stat_activity WHERE usename = 'graph_os'";

/** The server's CPU time in nanoseconds, by process. */
async function cpuTimes(sql: Sql): Promise<Map<string, number>> {
  const pids = await sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
  const times = new Map<string, number>();
  for (const pid of pids.split(";"))
    try {
      times.set(pid, parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")));
    } catch {
      // It has ended since.
    }
  return times;
}

/** Runs `job`, which gives how often it did something, and divides the server's work by that. */
async function engineCost(sql: Sql, job: () => Promise<number>): Promise<Row> {
  const [cpu, log] = [await cpuTimes(sql), await sql("SELECT pg_current_wal_lsn()")];
  const count = await job();
  // The last audit records are shipped after their calls.
  await sleep(500);
  const spent = [...(await cpuTimes(sql))].reduce((sum, [pid, time]) => sum + time - (cpu.get(pid) ?? 0), 0);
  return {
    "engine CPU µs each": spent / 1000 / count,
    "WAL bytes each": Number(await sql(`SELECT pg_current_wal_lsn() - '${log}'`)) / count,
  };
}

const through = (replica: GraphOs, target: Target): Target => ({ ...target, url: `${replica.url}/mcp` });

async function calls(bench: Bench, sql: Sql, embedded: GraphOs, [home, other]: GraphOs[]): Promise<void> {
  const alone = (target: Target) => () => bench.rate(target);
  const shared = (target: Target) => async () => {
    let rate = 0;
    const cost = await engineCost(sql, async () => {
      const load = await bench.load(target, 32);
      rate = load.rate;
      return load.calls;
    });
    return { "calls/s": rate, ...cost };
  };
  const answers = await consent(embedded);
  const rows = await bench.compare("Calls, 32 connections", {
    "2026-07-28 reads, embedded": alone(await embedded.target()),
    "2026-07-28 reads, PostgreSQL": shared(await home.target()),
    "2025-11-25 reads, embedded": alone(await embedded.sessionTarget()),
    "2025-11-25 reads, PostgreSQL": shared(await home.sessionTarget()),
    "2025-11-25 reads, forwarded": shared(through(other, await home.sessionTarget())),
    "confirmed writes, embedded": alone(await embedded.target(storeCall, answers)),
    "confirmed writes, PostgreSQL": shared(await home.target(storeCall, answers)),
  });
  for (const era of ["2026-07-28", "2025-11-25"])
    bench.atLeast(
      `${era}: reads on PostgreSQL over embedded`,
      rows[`${era} reads, PostgreSQL`]["calls/s"] / rows[`${era} reads, embedded`]["calls/s"],
      0.8,
    );
  const session = await home.sessionTarget();
  await bench.compare("A read in a session, one connection", {
    "at its home": () => bench.latency(session),
    forwarded: () => bench.latency(through(other, session)),
  });
}

async function sessions(bench: Bench, sql: Sql, [home, other]: GraphOs[]): Promise<void> {
  const count = bench.scaled(1000);
  const targets: Target[] = [];
  async function inTurn(step: (index: number) => Promise<unknown>): Promise<Row> {
    let took = 0;
    const cost = await engineCost(sql, async () => {
      for (let index = 0; index < count; index++) took += await milliseconds(() => step(index));
      return count;
    });
    return { "ms each": took / count, ...cost };
  }
  const opened = await inTurn(async () => targets.push(await home.sessionTarget(echoCall)));
  await home.stop();
  const adopted = await inTurn(async (index) => {
    if (!(await accepts(through(other, targets[index])))) throw new Error("a session was not adopted");
  });
  bench.table("Sessions, one at a time", { opened, "adopted by a call": adopted });
}

export async function run(bench: Bench): Promise<void> {
  const { env, sql } = await (await postgres(bench, { fsync: true })).database();
  const setup = { echo: { parallel_writes: true } };
  const replica = () => serve(configure(bench, { ...setup, env }));
  const embedded = await serve(configure(bench, setup));
  const replicas = [await replica(), await replica()];
  const footprint = async (): Promise<Row> => ({
    MB: megabytes(replicas[0].pid),
    connections: Number(await sql(`SELECT count(*) ${OURS}`)) / replicas.length,
  });

  const seconds = 4 * bench.options.seconds;
  const idle = await engineCost(sql, () => sleep(seconds * 1000, seconds * replicas.length));
  const before = await footprint();
  await calls(bench, sql, embedded, replicas);
  bench.table("One replica", { "idle, for a second": { ...before, ...idle }, "after the load": await footprint() });
  await sessions(bench, sql, replicas);
}
