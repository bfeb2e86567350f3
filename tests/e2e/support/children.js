// Catalog entries for the children that tests use.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { root } from "./process.js";

/** The script behind an npm package's command, as seen from the file `from`. */
export function npmBinary(name, { from = import.meta.filename } = {}) {
  const folder = createRequire(from)
    .resolve.paths(name)
    .map((modules) => join(modules, name))
    .find(existsSync);
  if (!folder) throw new Error(`${name} is not installed: run npm ci`);
  const { bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return join(folder, typeof bin === "string" ? bin : Object.values(bin)[0]);
}

const node = (...args) => ({ command: process.execPath, args });
const reference = (name, ...args) =>
  node(npmBinary(`@modelcontextprotocol/server-${name}`), ...args);

/** The reference servers. The last argument adds catalog keys. */
export const realServers = {
  filesystem: (folder, keys) => ({ ...reference("filesystem", folder), ...keys }),
  memory: (file, keys) => ({ ...reference("memory"), env: { MEMORY_FILE_PATH: file }, ...keys }),
  everything: (keys) => ({ ...reference("everything", "stdio"), ...keys }),
};

/**
 * tests/fixtures/child.js, speaking `era`. Its usual tools are left out when `bare`. The function
 * `script(server, data)` adds more; it runs in the child, so it sees `data` and no variable of the
 * test. Any other key goes into the catalog entry.
 * @param {Record<string, any>} [options]
 */
export function fixture({ era = "legacy", bare = false, script, data, ...keys } = {}) {
  // Encoded, since the catalog would expand a template literal's ${...}.
  const plan = Buffer.from(JSON.stringify({ bare, script: script?.toString(), data }));
  const file = join(root, "tests/fixtures/child.js");
  return { ...node(file, era, plan.toString("base64url")), ...keys };
}
