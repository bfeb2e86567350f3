import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Process, root } from "./process.js";

const PASSWORD = "engine-password-for-tests";

/**
 * Starts a PostgreSQL server, which takes about a second and ends with the test `t`. To share one
 * among the tests of a file, pass `{ after }` of node:test.
 * @param {{after(ending: () => unknown): void}} t
 */
export async function postgres(t, { fsync = false } = {}) {
  const script = new Process(join(root, "tests/support/postgres.sh"), [PASSWORD, fsync ? "on" : "off"]);
  t.after(() => script.finish());
  let answered = 0;

  async function ask(line) {
    const turn = answered++;
    if (line) script.stdin.write(`${line.replaceAll("\n", " ")}\n`);
    await script.stdout.waitFor(() => script.stdout.all.length > turn);
    const answer = script.stdout.all[turn];
    assert.ok(answer.startsWith("ok"), `${line} failed: ${script.stderr.all.join("\n")}`);
    return answer.slice(3);
  }

  const folder = await ask();
  return {
    /** The path of its socket, for a test that puts a proxy in front. */
    socket: join(folder, ".s.PGSQL.5432"),
    /** Signals the process that takes new connections. */
    signal: (name) => process.kill(parseInt(readFileSync(join(folder, "data/postmaster.pid"), "utf8")), name),
    stop: () => ask("stop"),
    crash: () => ask("crash"),
    start: () => ask("start"),
    restart: () => ask("stop").then(() => ask("start")),

    /**
     * An empty database. `env` aims graph-os at it, which then needs an identity too. `sql(text)`
     * gives the rows as the superuser sees them, as in "a|1;b|2".
     */
    async database(options = "") {
      const name = await ask(`database ${options}`);
      const url = `postgresql://graph_os@/${name}?host=${folder}`;
      const env = {
        GRAPH_SERVICE_ENDPOINTS: url,
        GRAPH_SERVICE_PASSWORD_REF: "env://ENGINE_PASSWORD",
        ENGINE_PASSWORD: PASSWORD,
      };
      return { name, url, env, sql: (text) => ask(`sql ${name} ${text}`) };
    },
  };
}
