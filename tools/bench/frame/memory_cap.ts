import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";

import { eventually } from "../../../tests/e2e/support/index.js";
import { childrenOf } from "./usage.ts";

/** Where this process's memory cgroup is, and what its files are called in that version. */
function ownCgroup(): { folder: string; limit: string } {
  const lines = readFileSync("/proc/self/cgroup", "utf8");
  const older = /^\d+:memory:(.*)$/m.exec(lines);
  return older
    ? { folder: `/sys/fs/cgroup/memory${older[1]}`, limit: "memory.limit_in_bytes" }
    : { folder: `/sys/fs/cgroup${/^0::(.*)$/m.exec(lines)?.[1]}`, limit: "memory.max" };
}

/**
 * Moves a process and its children to a new cgroup below ours, in which the kernel kills them past
 * `megabytes`. Gives what removes the cgroup once they have ended, or nothing where none can be made.
 */
export function capMemory(pid: number, megabytes: number): (() => Promise<unknown>) | undefined {
  const { folder, limit } = ownCgroup();
  const capped = `${folder}/graph-os-bench-${pid}`;
  try {
    mkdirSync(capped);
  } catch {
    return undefined;
  }
  try {
    writeFileSync(`${capped}/${limit}`, `${megabytes << 20}`, { flag: "r+" });
    for (const one of [pid, ...childrenOf(pid)]) writeFileSync(`${capped}/cgroup.procs`, `${one}`);
  } catch {
    return void rmdirSync(capped);
  }
  return () => eventually(() => (rmdirSync(capped), true));
}
