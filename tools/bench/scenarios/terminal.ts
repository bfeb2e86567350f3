import { type Bench, type Box, milliseconds, type Row } from "../frame/bench.ts";
import { configure, graphOs } from "../frame/graph_os.ts";

export const about = "the command line, from the start of the process to its end";

const REPEATS = 10;

async function time(box: Box, args: string[], expect: string, env: object = {}): Promise<Row> {
  const took = await milliseconds(async () => {
    for (let i = 0; i < REPEATS; i++) {
      const { code, stdout, stderr } = await box.run(args, { env });
      if (code !== 0 || !stdout.includes(expect)) throw new Error(`${args[0]}: ${stdout}${stderr}`);
    }
  });
  return { ms: took / REPEATS };
}

export async function run(bench: Bench): Promise<void> {
  const box = configure(bench);
  const { url } = await graphOs(bench);
  const call = ["call", "echo", '{"text": "hello"}'];
  const token = { GRAPH_OS_TOKEN: box.token() };
  await bench.compare("graph-os ...", {
    "--version": () => time(box, ["--version"], "."),
    call: () => time(box, call, "hello"),
    "call --url": () => time(box, [...call, "--url", `${url}/mcp`], "hello", token),
    find: () => time(box, ["find", "length of a text"], "measure"),
    fleet: () => time(box, ["fleet"], "echo"),
  });
}
