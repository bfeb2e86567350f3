import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

import { Events } from "./events.js";

export const root = resolve(import.meta.dirname, "../../..");
export const binary = resolve(root, process.env.GRAPH_OS_BIN ?? "build/dev/graph-os");

/** The lines of `stream`, as events. */
export function linesOf(stream) {
  const lines = new Events();
  createInterface({ input: stream, crlfDelay: Infinity })
    .on("line", (line) => lines.push(line))
    .on("close", () => lines.end("the process closed its output"));
  return lines;
}

/** Whether `pid` runs. One that has ended and was not yet reaped does not. */
export function isAlive(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A program that a test started. `stdout` and `stderr` are the events of its lines. */
export class Process {
  constructor(command, args, options) {
    this.child = spawn(command, args, options);
    this.pid = this.child.pid;
    this.stdin = this.child.stdin;
    // A program may end without reading its input.
    this.stdin.on("error", () => {});
    this.stdout = linesOf(this.child.stdout);
    this.stderr = linesOf(this.child.stderr);
    /** Settles with `{code, signal}`. */
    this.exited = new Promise((done, fail) => {
      this.child.on("error", fail).on("close", (code, signal) => done({ code, signal }));
    });
  }

  kill(signal) {
    this.child.kill(signal);
  }

  /** Asks it to end, and kills it if it does not. */
  async stop(signal = "SIGTERM") {
    this.kill(signal);
    const timer = setTimeout(() => {
      this.kill("SIGKILL");
      // Its own children may still hold the pipes.
      this.child.stdout.destroy();
      this.child.stderr.destroy();
    }, 10_000);
    return this.exited.finally(() => clearTimeout(timer));
  }

  /** Gives it `input`, and waits for its end. `json` parses its standard output. */
  async finish(input) {
    this.stdin.end(input);
    const text = (lines) => lines.all.map((line) => `${line}\n`).join("");
    return {
      ...(await this.exited),
      stdout: text(this.stdout),
      stderr: text(this.stderr),
      get json() {
        return JSON.parse(this.stdout);
      },
    };
  }
}
