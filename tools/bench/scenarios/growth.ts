import { postgres } from "../../../tests/e2e/support/index.js";
import { type Bench, milliseconds, type Row } from "../frame/bench.ts";
import { commands, type Job, ran, routes, tools } from "../frame/jobs.ts";
import { type Stocked, stocked } from "../frame/stocked.ts";

export const about = "each built-in tool, route and subcommand on a usual input and on ten times that";

async function compare(bench: Bench, [usual, large]: Stocked[], title: string, jobs: Record<string, Job>): Promise<void> {
  const timed = (job: Job) => {
    let runs = 0;
    return async (): Promise<Row> => {
      const number = ++runs;
      const first = await milliseconds(() => job(usual, number));
      const second = await milliseconds(() => job(large, number));
      return { "usual, ms": first, "ten times, ms": second, growth: second / first };
    };
  };
  const contenders = Object.entries(jobs).map(([name, job]) => [name, timed(job)] as const);
  const rows = Object.entries(await bench.compare(title, Object.fromEntries(contenders)));
  const [name, { growth }] = rows.reduce((a, b) => (a[1].growth > b[1].growth ? a : b));
  // Ten is linear; the rest is for sorting and for caches that the larger input outgrows.
  bench.atMost(`${title}: the steepest growth, that of ${name}`, growth, 15);
}

export async function run(bench: Bench): Promise<void> {
  const both = [await stocked(bench, 1), await stocked(bench, 10)];
  for (const [title, jobs] of Object.entries({ Tools: tools, Routes: routes, Subcommands: commands }))
    await compare(bench, both, title, jobs);

  for (const one of both) await one.stop();
  const server = await postgres(bench);
  const empty: object[] = [];
  while (empty.length < 4 * bench.options.rounds) empty.push((await server.database()).env);
  await compare(bench, both, "Moving to PostgreSQL", {
    migrate: (on) => ran(on, ["migrate"], undefined, empty.pop()),
    "audit ship": (on) => ran(on, ["audit", "ship"], undefined, empty.pop()),
  });
}
