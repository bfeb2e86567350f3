// What a gateway uses of the machine, from /proc.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const numberAfter = (label: string, file: string): number =>
  Number(new RegExp(`^${label}:\\s*(\\d+)`, "m").exec(readFileSync(file, "utf8"))?.[1]);

const threads = (pid: number): string[] =>
  readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** Those that have ended and were not reaped too. */
export function childrenOf(pid: number): number[] {
  return threads(pid)
    .flatMap((thread) => readFileSync(`${thread}/children`, "utf8").match(/\d+/g) ?? [])
    .map(Number);
}

export const descriptors = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

/** The children that run the gateway's own program, and so are not its MCP servers. */
function helpers(pid: number): number[] {
  const program = (of: number) => readlinkSync(`/proc/${of}/exe`);
  return childrenOf(pid).filter((child) => program(child) === program(pid));
}

/** Resident memory, with what its helper processes do not share with it. */
export function megabytes(pid: number): number {
  const own = (helper: number) => numberAfter("Private_Dirty", `/proc/${helper}/smaps_rollup`);
  return (numberAfter("VmRSS", `/proc/${pid}/status`) + sum(helpers(pid).map(own))) / 1024;
}

/** Without the pages of files, which the kernel takes back at will and which could hide a leak. */
export function ownMegabytes(pid: number): number {
  return sum(["RssAnon", "VmSwap"].map((label) => numberAfter(label, `/proc/${pid}/status`))) / 1024;
}

export function peakMegabytes(pid: number): number {
  return numberAfter("VmHWM", `/proc/${pid}/status`) / 1024;
}

/** How often its threads, and its helpers', have gone to sleep so far. */
export function wakeUps(pid: number): number {
  const all = [pid, ...helpers(pid)].flatMap(threads);
  return sum(all.map((thread) => numberAfter("voluntary_ctxt_switches", `${thread}/status`)));
}
