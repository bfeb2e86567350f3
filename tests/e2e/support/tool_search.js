// The public data of real tools and labelled searches, and a fleet that serves those tools.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";

import { eventually } from "./events.js";
import { listen } from "./http.js";
import { root } from "./process.js";

const folder = resolve(root, "../shared/data/tool-search");

/** Why whatever needs the data is skipped; false when it is there. */
export const toolSearchMissing = !existsSync(folder) && `${folder} is missing`;

/** The rows of "tools", "distractors" or "queries". */
export const toolSearchRows = (name) =>
  readFileSync(`${folder}/${name}.jsonl`, "utf8").trim().split("\n").map((row) => JSON.parse(row));

/** Catalog entries for the servers that `tools` name. One HTTP server in this process is them all. */
export async function fleetOf(t, tools) {
  const servers = [...Map.groupBy(tools, (tool) => tool.server)];
  const url = await listen(t, async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    if (id === undefined) return response.writeHead(202).end();
    const [name, listed] = servers[Number(request.url.slice(1))];
    const result =
      method === "initialize"
        ? {
            protocolVersion: params.protocolVersion,
            capabilities: { tools: {} },
            serverInfo: { name, version: "1" },
          }
        : { tools: listed.map((tool) => ({ ...tool, server: undefined })) };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const entry = (number) => ({ url: `${url}/${number}`, type: "http", protocol: "legacy" });
  return Object.fromEntries(servers.map(([name], number) => [name, entry(number)]));
}

/** Waits until all of `count` tools are in the catalog. */
export function allListed(client, count) {
  const total = async () => (await client.call("list_catalog", {})).structuredContent.total_tools;
  return eventually(async () => (await total()) === count, { timeout: 180_000 });
}
