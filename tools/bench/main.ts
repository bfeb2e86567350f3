import { readdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, networkInterfaces } from "node:os";
import { basename } from "node:path";
import { parseArgs } from "node:util";

import { Bench, type Report, type Scenario } from "./frame/bench.ts";

const usage = `Usage: tools/bench/run [SCENARIO...] [OPTION...]

  --seconds N  the length of one run (3)
  --rounds N   how many runs each median is taken of (3)
  --scale X    multiplies the size of the large jobs, such as 0.01 for a trial (1)
  --json FILE  also writes the figures there

GRAPH_OS_BIN names a binary to measure in place of a release build, with echo-child beside it.
`;

async function loadScenarios(): Promise<Map<string, Scenario>> {
  const scenarios = new Map<string, Scenario>();
  for (const file of readdirSync(`${import.meta.dirname}/scenarios`).sort())
    scenarios.set(basename(file, ".ts"), (await import(`./scenarios/${file}`)) as Scenario);
  return scenarios;
}

function refuse(why: string): never {
  console.error(`tools/bench/run: ${why}`);
  process.exit(2);
}

function positive(name: string, text: string): number {
  return Number(text) > 0 ? Number(text) : refuse(`--${name} takes a number above 0`);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: "string", default: "3" },
    rounds: { type: "string", default: "3" },
    scale: { type: "string", default: "1" },
    json: { type: "string" },
    help: { type: "boolean" },
  },
});
const scenarios = await loadScenarios();
if (values.help) {
  console.log(usage);
  for (const [name, { about }] of scenarios) console.log(`  ${name.padEnd(16)} ${about}`);
  process.exit(0);
}
if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
  refuse("this must run in a network namespace that has only loopback");

const options = {
  seconds: Math.ceil(positive("seconds", values.seconds)),
  rounds: Math.ceil(positive("rounds", values.rounds)),
  scale: positive("scale", values.scale),
};
const usual = [...scenarios].filter(([, { onlyByName }]) => !onlyByName).map(([name]) => name);
const chosen = (positionals.length > 0 ? positionals : usual).map(
  (name) => [name, scenarios.get(name) ?? refuse(`no scenario ${name}; see --help`)] as const,
);
const machine = `${availableParallelism()} cores of ${cpus()[0].model}`;
console.log(`${machine}; medians of ${options.rounds} interleaved runs of ${options.seconds} s`);

const reports: Record<string, Report> = {};
for (const [name, scenario] of chosen) {
  console.log(`\n## ${name}: ${scenario.about}`);
  const bench = new Bench(options);
  const interrupt = () => void bench.close().finally(() => process.exit(1));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  reports[name] = bench.report;
  try {
    await scenario.run(bench).finally(() => bench.close());
  } catch (error) {
    console.error(`\n${name} failed:`, error);
    process.exitCode = 1;
  }
  process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
}

const targets = Object.values(reports).flatMap((report) => report.targets);
console.log(`\n${targets.filter(({ met }) => met).length} of ${targets.length} targets met`);
if (values.json) writeFileSync(values.json, JSON.stringify({ machine, options, reports }, null, 2));
