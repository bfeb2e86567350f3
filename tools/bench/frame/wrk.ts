import { execFile } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { promisify } from "node:util";

/** Stands in a body for a number that no other call has. */
export const ID = "@ID@";

/** A POST to repeat, and how to tell a right reply. */
export interface Target {
  url: string;
  headers: Record<string, string>;
  body: string;

  /** Text that each reply must hold. */
  expect: string;

  /** A Lua pattern that finds the call's number in its reply, each of which may come once. */
  idPattern?: string;

  /** The body that answers `input_required`, with @STATE@ for its `requestState`. */
  retry?: string;
}

/** Right replies, their number a second, and latencies in microseconds. */
export interface Load {
  calls: number;
  rate: number;
  p50: number;
  p99: number;
}

interface Summary extends Load {
  wrong: number;
  socketErrors: number;
}

let runs = 0;

export async function wrk(target: Target, connections: number, seconds: number): Promise<Load> {
  using scratch = mkdtempDisposableSync(`${tmpdir()}/graph-os-wrk-`);
  const folder = scratch.path;
  writeFileSync(`${folder}/body`, target.body);
  writeFileSync(`${folder}/retry`, target.retry ?? "");
  const headers = Object.entries({ "content-type": "application/json", ...target.headers });
  const { stdout } = await promisify(execFile)("wrk", [
    ...["--threads", "1", "--connections", `${connections}`, "--duration", `${seconds}`],
    ...["--timeout", "60", "--script", `${import.meta.dirname}/wrk.lua`],
    ...headers.flatMap(([name, value]) => ["--header", `${name}: ${value}`]),
    ...[target.url, "--", folder, `${++runs * 1e8}`, target.expect, target.idPattern ?? ""],
  ]);

  const [, json, firstWrong] = /^summary (.*)\n([^]*)/m.exec(stdout) ?? [];
  const summary = JSON.parse(json) as Summary;
  if (summary.wrong > 0 || summary.socketErrors > 0 || summary.calls === 0)
    throw new Error(`${target.url} did not answer every call rightly: ${json}\n${firstWrong}`);
  return summary;
}
