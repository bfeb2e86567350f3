// With E2E_REPLICAS=1, each HTTP service of a test is two replicas behind round-robin nginx.
import { createInterface } from "node:readline";

import { Events } from "./events.js";
import { freePort, roundRobin } from "./nginx.js";
import { postgres } from "./postgres.js";

export const onReplicas = process.env.E2E_REPLICAS === "1";

/** The options of a test that is about one process by its nature. */
export const oneProcess = (why) => ({ skip: onReplicas && `one process: ${why}` });

/** One server for a file's tests. It ends when the file and each sandbox that uses it have. */
const server = {
  users: 1,
  async database(box) {
    this.users++;
    box.onEnd(() => this.release());
    this.started ??= postgres({ after: (ending) => (this.end = ending) });
    return (await this.started).database();
  },
  release() {
    return --this.users === 0 && this.end?.();
  },
};
if (onReplicas) (await import("node:test")).after(() => server.release());

/** Stands for several processes as `Process` does for one. */
function together(processes) {
  const stderr = new Events();
  for (const one of processes) {
    one.stderr.all.forEach((line) => stderr.push(line));
    createInterface({ input: one.child.stderr }).on("line", (line) => stderr.push(line));
  }
  const worst = (endings) => endings.find(({ code }) => code !== 0) ?? endings[0];
  return {
    pid: processes[0].pid,
    stderr,
    exited: Promise.all(processes.map((one) => one.exited)).then(worst),
    kill: (signal) => processes.forEach((one) => one.kill(signal)),
    stop: (signal) => Promise.all(processes.map((one) => one.stop(signal))).then(worst),
  };
}

/** A sandbox's database, and its pairs of replicas. */
export class Pairs {
  #box;
  #database;
  #env;

  constructor(box) {
    this.#box = box;
  }

  /** Once replicas run, a command that reads what they store goes to their database, as an operator. */
  envFor([command]) {
    if (!this.#env || !["approvals", "audit", "call", "tasks"].includes(command)) return {};
    const operator = { scope: "admin approve", claims: { azp: "graph-os-console" } };
    return { ...this.#env, ...this.#box.identity(operator) };
  }

  /** Gives `{url, process}`. The second replica has a state folder of its own. */
  async start({ env, ...options } = {}) {
    const box = this.#box;
    this.#env = (await (this.#database ??= server.database(box))).env;
    const port = await freePort();
    const shared = { ...this.#env, MCP_PUBLIC_BASE_URL: `http://127.0.0.1:${port}`, ...env };
    const replicas = await Promise.all(
      [box.stateFolder, box.path("replica-2")].map((folder) =>
        box.serveOne({ ...options, env: { AGENT_UTILITIES_DATA_DIR: folder, ...shared } }),
      ),
    );
    const url = await roundRobin(box, replicas.map((one) => one.url), port);
    return { url, process: together(replicas.map((one) => one.process)) };
  }
}
