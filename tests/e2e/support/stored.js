// The set-up in which a release's state folder is made, and later opened again.
import { join } from "node:path";
import { json } from "node:stream/consumers";

import { listen } from "./http.js";
import { root } from "./process.js";
import { sandbox } from "./sandbox.js";

export const samples = join(root, "tests/fixtures/stored");
export const LONG_TEXT = "größe\n".repeat(20_000);

/** A sandbox whose state names no path, and the texts that its embeddings endpoint was sent. */
export async function storedSetUp(t) {
  const embedded = [];
  const url = await listen(t, async (request, response) => {
    const { input } = await json(request);
    embedded.push(...input);
    const embed = (text, index) => ({ index, embedding: /^echo|parrot/.test(text) ? [1, 0] : [0, 1] });
    response.end(JSON.stringify({ data: input.map(embed) }));
  });
  const box = sandbox(t, {
    catalog: { f: { command: "node", args: ["${CHILD}", "legacy"], env: { KEY: "${secret://kept}" } } },
    settings: { EMBEDDINGS_URL: url, EMBEDDINGS_MODEL: "small" },
    env: { CHILD: join(root, "tests/fixtures/child.js") },
  });
  return { box, embedded };
}
