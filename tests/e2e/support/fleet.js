// What the tests of the fleet share.
import assert from "node:assert/strict";

import { eventually } from "./events.js";
import { isAlive } from "./process.js";
import { refusalOf, textOf } from "./results.js";

/** What the fixture behind `server` knows of itself: `{pid, written, received}`. */
export const stateOf = async (client, server) =>
  JSON.parse(textOf(await client.call(`${server}__state`)));

export const pidOf = async (client, server) => (await stateOf(client, server)).pid;

/** An entry's row in `multiplexer_status`; undefined when the caller cannot see it. */
export async function statusOf(client, server) {
  const { servers } = JSON.parse(textOf(await client.call("multiplexer_status")));
  return servers.find((one) => one.server === server);
}

/** Waits until an entry's row passes `test`, and gives it. */
export const statusWhen = (client, server, test) =>
  eventually(async () => {
    const status = await statusOf(client, server);
    return test(status) && status;
  });

export const ended = (...pids) => eventually(() => !pids.some(isAlive));

export async function assertEchoes(client, server) {
  assert.equal(textOf(await client.call(`${server}__echo`, { text: "still here" })), "still here");
}

export function assertRefused(result, code, executed, text) {
  assert.deepEqual(refusalOf(result), { code, executed }, textOf(result).slice(0, 300));
  if (text) assert.match(textOf(result), text);
}
