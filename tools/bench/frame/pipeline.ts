import { spawn } from "node:child_process";
import { once } from "node:events";

import { binary } from "../../../tests/e2e/support/index.js";
import type { Box } from "./bench.ts";
import { echoCall } from "./gateway.ts";
import { callText, initialize, initialized } from "./mcp.ts";
import { ID } from "./wrk.ts";

/** Echo calls a second to a graph-os on stdio, with `depth` in flight and each reply checked. */
export async function pipelinedRate(box: Box, depth: number, seconds: number): Promise<number> {
  const server = spawn(binary, ["--transport", "stdio"], { env: box.env });
  server.stderr.resume();
  const exited = once(server, "exit");
  const template = `${callText(echoCall)}\n`.split(ID);
  const inFlight = new Set<string>();
  let lastId = 0;
  const calls = (count: number): string => {
    let text = "";
    for (let i = 0; i < count; i++) {
      inFlight.add(`${++lastId}`);
      text += template.join(`${lastId}`);
    }
    return text;
  };
  const check = (line: string): void => {
    const id = /"id":(\d+)/.exec(line)?.[1] ?? "";
    if (id !== "0" && !(inFlight.delete(id) && line.includes(`"text":"hello ${id}"`)))
      throw new Error(`a wrong reply on stdio: ${line}`);
  };

  // The clock starts once a first call has started the child.
  let start: number | undefined;
  let rest = "";
  server.stdin.write(`${JSON.stringify(initialize)}\n${JSON.stringify(initialized)}\n${calls(1)}`);
  try {
    for await (const chunk of server.stdout.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      lines.forEach(check);
      if (inFlight.has("1")) continue;
      const elapsed = (performance.now() - (start ??= performance.now())) / 1000;
      if (elapsed >= seconds) return (lastId - inFlight.size - 1) / elapsed;
      server.stdin.write(calls(depth - inFlight.size));
    }
    throw new Error("graph-os closed its output");
  } finally {
    server.stdout.resume();
    server.stdin.end();
    await exited;
  }
}
