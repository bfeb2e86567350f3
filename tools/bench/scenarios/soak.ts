import { existsSync, readFileSync, rmSync } from "node:fs";
import { globalAgent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

import {
  accept,
  isAlive,
  readAllPages,
  realServers,
  refusalOf,
  textOf,
} from "../../../tests/e2e/support/index.js";
import type { HttpClient } from "../../../tests/e2e/support/raw_client.js";
import type { Bench, Box, Row } from "../frame/bench.ts";
import { childrenOf, descriptors, ownMegabytes } from "../frame/usage.ts";

export const about = "20 minutes of sessions, writes and pages on real children, with reloads and kills";
export const onlyByName = true;

const VISITORS = 3;
const PERIODS = 10;
const LONG_TEXT = Array.from({ length: 2000 }, (_, i) => `line ${i} ${"é".repeat(20)}\n`).join("");
const servers = ["filesystem", "memory", "everything"];

type Result = Awaited<ReturnType<HttpClient["call"]>>;

function catalog(box: Box, edition: number): object {
  const env = { EDITION: `${edition}` };
  return {
    // Each edition restarts this child, and adds or removes the last.
    filesystem: realServers.filesystem(box.folder("files"), { env }),
    memory: realServers.memory(box.path("memory.jsonl")),
    everything: realServers.everything(),
    ...(edition % 2 === 1 && { passing: realServers.memory(box.path(`passing-${edition}.jsonl`)) }),
  };
}

class Soak {
  readonly tally = { visits: 0, calls: 0, refused: 0, lost: 0, kills: 0, reloads: 0 };
  readonly #seen = new Set<number>();
  readonly #box: Box;
  readonly #url: string;
  readonly #pid: number;
  readonly #tokens: string[];

  constructor(box: Box, url: string, pid: number) {
    [this.#box, this.#url, this.#pid] = [box, url, pid];
    this.#tokens = ["alice", "bob"].map((subject) => box.token({ subject, ttl: 86_400 }));
  }

  /** One client comes, works and goes. Eras, principals and ways of leaving take turns. */
  async visit(): Promise<void> {
    const n = this.tally.visits++;
    const era = n % 4 < 2 ? "legacy" : "modern";
    const way = { transport: "http", url: this.#url, token: this.#tokens[n % 2], era };
    const client = (await this.#box.raw({ ...way, elicit: () => accept(), initialize: false })) as HttpClient;
    const patience = setTimeout(() => client.close(), 60_000);
    try {
      await client.initialize();
      if (era === "legacy") await client.openStream();
      await this.#work(client, n);
      const answers = client.messages.all.filter((one: { method?: string }) => !one.method);
      if (new Set(answers.map(({ id }: { id: number }) => id)).size !== answers.length)
        throw new Error("a request was answered twice");
      if (era === "legacy" && n % 3 > 0) await client.endSession();
    } catch (error) {
      if (++this.tally.lost <= 5) console.error(error);
    }
    clearTimeout(patience);
    client.close();
    // The sandbox keeps its clients to the end.
    client.messages.all.length = 0;
  }

  /** Kills one child of the next server. No entry's restart budget runs out at this pace. */
  kill(): void {
    const name = `server-${servers[this.tally.kills % servers.length]}`;
    for (const child of this.#children())
      if (isAlive(child) && readFileSync(`/proc/${child}/cmdline`, "utf8").includes(name))
        return void (this.tally.kills += Number(process.kill(child, "SIGKILL")));
  }

  reload(): void {
    this.#children();
    this.#box.writeCatalog(catalog(this.#box, ++this.tally.reloads));
  }

  /** What the gateway holds at rest, once each principal has used each child. */
  async usage(): Promise<Row> {
    await sleep(3000);
    for (let i = 0; i < this.#tokens.length; i++) await this.visit();
    globalAgent.destroy();
    await sleep(3000);
    const own = this.#children();
    const strays = [...this.#seen].filter((one) => !own.includes(one) && isAlive(one));
    return {
      "heap MB": ownMegabytes(this.#pid),
      descriptors: descriptors(this.#pid),
      processes: own.length + strays.length,
      ...this.tally,
    };
  }

  #children(): number[] {
    const children = childrenOf(this.#pid);
    for (const one of this.#seen) if (!isAlive(one)) this.#seen.delete(one);
    for (const one of children) this.#seen.add(one);
    return children;
  }

  async #work(client: HttpClient, n: number): Promise<void> {
    const text = `visit ${n}`;
    await this.#call(client, "find_tools", { query: "write a file" }, "write_file");
    await this.#call(client, "everything__echo", { message: text }, text);
    const slowly = { duration: 1, steps: 2 };
    await this.#call(client, "everything__trigger-long-running-operation", slowly, "completed");
    const entities = [{ name: `entity ${n % 50}`, entityType: "test", observations: [] }];
    await this.#call(client, "memory__create_entities", { entities }, "[");

    const path = this.#box.path("files", `${n}.txt`);
    const wrote = await this.#call(client, "filesystem__write_file", { path, content: text }, path);
    const ran = refusalOf(wrote)?.executed ?? "yes";
    const stored = existsSync(path) && readFileSync(path, "utf8") === text;
    if (ran !== "unknown" && stored !== (ran === "yes")) throw new Error(`untrue: ${textOf(wrote)}`);
    rmSync(path, { force: true });

    const long = { path: this.#box.path("files/long.txt") };
    const first = await this.#call(client, "filesystem__read_text_file", long, "line 0 ");
    if (!refusalOf(first) && (await readAllPages(client, first)).join("") !== LONG_TEXT)
      throw new Error("the pages are not the file");
  }

  /** The answer must hold `expected`, or say that the child was away. */
  async #call(client: HttpClient, tool: string, args: object, expected: string): Promise<Result> {
    this.tally.calls++;
    let result = await client.call(tool, args);
    if (result.resultType === "input_required") {
      const { requestState } = result;
      result = await client.call(tool, args, { requestState, inputResponses: { confirm: accept() } });
    }
    if (refusalOf(result)?.code === "unavailable") this.tally.refused++;
    else if (result.isError || !textOf(result).includes(expected))
      throw new Error(`${tool} answered ${textOf(result).slice(0, 300)}`);
    return result;
  }
}

export async function run(bench: Bench): Promise<void> {
  // Sessions that are left open must end within the run.
  const box = bench.sandbox({ settings: { MCP_SESSION_IDLE_TIMEOUT: 30 } });
  box.write("files/long.txt", LONG_TEXT);
  box.writeCatalog(catalog(box, 0));
  const { url, process: gateway } = await box.serve();
  const soak = new Soak(box, url, gateway.pid!);
  await soak.visit();

  const period = bench.scaled(1_200_000 / PERIODS);
  const rows: Record<string, Row> = {};
  for (let i = 1; i <= PERIODS; i++) {
    const end = Date.now() + period;
    const visitor = async () => {
      while (Date.now() < end) await Promise.all([soak.visit(), sleep(1000 + 1000 * Math.random())]);
    };
    const trouble = async () => {
      for (const act of ["reload", "kill", "kill", "reload", "kill"] as const)
        await sleep(period / 6).then(() => soak[act]());
    };
    await Promise.all([trouble(), ...Array.from({ length: VISITORS }, visitor)]);
    rows[`${(100 * i) / PERIODS}%`] = await soak.usage();
  }

  bench.table("At rest", rows);
  const [early, last] = [rows["30%"], rows["100%"]];
  bench.atMost("visits with a lost or wrong answer", last.lost, 0);
  bench.atMost("percent of calls refused because a child was away", (100 * last.refused) / last.calls, 2);
  bench.atLeast("reloads in the audit log", box.audit({ event: "reload" }).length, last.reloads);
  bench.atMost("memory at the end over that at 30%", last["heap MB"] / early["heap MB"], 1.1);
  bench.atMost("descriptors gained since 30%", last.descriptors - early.descriptors, 0);
  bench.atMost("processes gained since 30%", last.processes - early.processes, 0);
  if (last.lost > 0) throw new Error("answers were lost or wrong");
}
