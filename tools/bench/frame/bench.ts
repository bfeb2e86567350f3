import { sandbox } from "../../../tests/e2e/support/index.js";
import { type Load, type Target, wrk } from "./wrk.ts";

/** What a file in scenarios/ exports. */
export interface Scenario {
  about: string;

  /** Leaves it out of a run that names no scenario. */
  onlyByName?: boolean;
  run(bench: Bench): Promise<void>;
}

/** Figures by column heading, such as `{"calls/s": 51000}`. */
export type Row = Record<string, number>;

export interface Report {
  tables: Record<string, Record<string, Row>>;
  targets: { claim: string; value: number; bound: string; met: boolean }[];
}

/** The end-to-end tests' sandbox: scratch folders, tokens, clients and subcommands. */
export type Box = ReturnType<typeof sandbox>;

interface Options {
  seconds: number;
  rounds: number;
  scale: number;
}

const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function milliseconds(job: () => unknown): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** One scenario's run. All that it starts ends with it. */
export class Bench {
  readonly options: Options;
  readonly report: Report = { tables: {}, targets: [] };
  readonly #endings: (() => unknown)[] = [];

  constructor(options: Options) {
    this.options = options;
  }

  /** The size of a large job under --scale. */
  scaled(size: number): number {
    return Math.ceil(size * this.options.scale);
  }

  after(ending: () => unknown): void {
    this.#endings.push(ending);
  }

  sandbox(options?: Parameters<typeof sandbox>[1]): Box {
    return sandbox(this, options);
  }

  /** One run of wrk. A wrong reply fails the scenario. */
  load(target: Target, connections: number): Promise<Load> {
    return wrk(target, connections, this.options.seconds);
  }

  async rate(target: Target, connections = 32): Promise<{ "calls/s": number }> {
    return { "calls/s": (await this.load(target, connections)).rate };
  }

  async latency(target: Target): Promise<{ "p50 µs": number; "p99 µs": number }> {
    const { p50, p99 } = await this.load(target, 1);
    return { "p50 µs": p50, "p99 µs": p99 };
  }

  /** Runs the contenders in turn, round after round, and prints and returns their medians. */
  async compare(
    title: string,
    contenders: Record<string, () => Row | Promise<Row>>,
  ): Promise<Record<string, Row>> {
    const runs = Object.entries(contenders).map(([name, run]) => ({ name, run, rows: [] as Row[] }));
    for (let round = 0; round < this.options.rounds; round++)
      for (const { run, rows } of runs) rows.push(await run());
    const medians = (rows: Row[]): Row =>
      Object.fromEntries(Object.keys(rows[0]).map((key) => [key, median(rows.map((r) => r[key]))]));
    return this.table(title, Object.fromEntries(runs.map(({ name, rows }) => [name, medians(rows)])));
  }

  /** Prints `rows` as a Markdown table. */
  table(title: string, rows: Record<string, Row>): Record<string, Row> {
    const columns = [...new Set(Object.values(rows).flatMap(Object.keys))];
    const cells = (row: Row) => columns.map((key) => (key in row ? format(row[key]) : ""));
    const lines = [[title, ...columns], ...Object.entries(rows).map(([k, v]) => [k, ...cells(v)])];
    const widths = lines[0].map((_, i) => Math.max(3, ...lines.map((line) => line[i].length)));
    const pad = (cell: string, i: number) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]));
    const rule = widths.map((width, i) => (i ? ":" : "-").padStart(width, "-"));
    const text = lines.toSpliced(1, 0, rule).map((line) => `| ${line.map(pad).join(" | ")} |`);
    console.log(`\n${text.join("\n")}\n`);
    return (this.report.tables[title] = rows);
  }

  atLeast(claim: string, value: number, least: number): void {
    this.#target(claim, value, `at least ${format(least)}`, value >= least);
  }

  atMost(claim: string, value: number, most: number): void {
    this.#target(claim, value, `at most ${format(most)}`, value <= most);
  }

  async close(): Promise<void> {
    const ended = await Promise.allSettled(this.#endings.splice(0).map(async (ending) => ending()));
    for (const one of ended) if (one.status === "rejected") throw one.reason;
  }

  #target(claim: string, value: number, bound: string, met: boolean): void {
    this.report.targets.push({ claim, value, bound, met });
    console.log(`${met ? "met   " : "MISSED"} ${claim}: ${format(value)} (${bound})`);
  }
}
