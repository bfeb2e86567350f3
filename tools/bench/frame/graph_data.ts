// A made-up graph in server-memory's format: five random relationships leave each node.
import { appendFileSync } from "node:fs";

import { type Box, milliseconds } from "./bench.ts";

export const DEGREE = 5;

/** Spreads numbers over `0..size`, the same way on each run. */
function scatter(number: number, size: number): number {
  const mixed = Math.imul(number ^ (number >>> 15), 0x2c1b3c6d);
  return (Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39) >>> 0) % size;
}

function entity(i: number): object {
  const words = [0, 1, 2, 3, 4, 5].map((k) => `word${scatter(i * 6 + k, 20_000)}x`);
  const observations = [`Works on ${words.slice(0, 3).join(" ")}`, `Likes ${words.slice(3).join(" ")}`];
  return { type: "entity", name: `n${i}`, entityType: `kind${i % 10}`, observations };
}

/** Writes a graph of `size` nodes, and gives the file's path. */
export function writeGraph(box: Box, size: number): string {
  const file = box.write("memory.jsonl", "");
  const relation = (i: number): object => ({
    type: "relation",
    from: `n${Math.floor(i / DEGREE)}`,
    to: `n${scatter(i, size)}`,
    relationType: `link${i % DEGREE}`,
  });
  for (const [count, line] of [[size, entity], [size * DEGREE, relation]] as const) {
    for (let from = 0; from < count; from += 10_000) {
      const length = Math.min(10_000, count - from);
      appendFileSync(file, Array.from({ length }, (_, k) => `${JSON.stringify(line(from + k))}\n`).join(""));
    }
  }
  return file;
}

/** Imports a file into the graph of the sandbox's HTTP caller, and gives the seconds it took. */
export async function importGraph(box: Box, file: string): Promise<number> {
  const env = box.identity({ subject: "alice" });
  const took = await milliseconds(async () => {
    const { code, stderr } = await box.run(["graph", "import", file], { env });
    if (code !== 0) throw new Error(stderr);
  });
  return took / 1000;
}
