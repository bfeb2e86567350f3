// A confirmation that comes when its call has ended runs nothing.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  accept,
  eventually,
  fixture,
  pairings,
  refusalOf,
  sandbox,
  textOf,
} from "./support/index.js";

const write = { name: "f__write", arguments: { text: "late" } };
const written = async (client) => JSON.parse(textOf(await client.call("f__state"))).written;

for (const { label, ...way } of pairings) {
  const connect = async (t, settings) => {
    const box = sandbox(t, { catalog: { f: fixture() }, settings });
    return { box, client: await box.raw({ ...way, capabilities: { elicitation: {} } }) };
  };

  if (way.era === "legacy") {
    test(`a confirmation of a cancelled call runs nothing (${label})`, async (t) => {
      const { box, client } = await connect(t);
      const call = client.start("tools/call", write);
      const form = await client.waitForMethod("elicitation/create");
      await call.cancel();
      await eventually(() => box.audit({ tool: write.name, outcome: "cancelled" }).length);
      await client.respond(form.id, accept());
      assert.deepEqual(await written(client), []);
      assert.deepEqual(box.audit({ outcome: "started" }), []);
    });

    test(`a confirmation of an overdue form only approves the next try (${label})`, async (t) => {
      const { box, client } = await connect(t, { MCP_FORM_TIMEOUT: 0.2 });
      const refusal = refusalOf(await client.result("tools/call", write));
      assert.deepEqual([refusal.code, refusal.executed], ["confirmation_required", "no"]);
      await client.respond((await client.waitForMethod("elicitation/create")).id, accept());
      await eventually(() => box.audit({ approval_id: refusal.approval_id }).length > 1);
      assert.deepEqual(await written(client), []);

      assert.equal(textOf(await client.result("tools/call", write)), "stored late");
      assert.deepEqual(await written(client), ["late"]);
    });
  } else {
    test(`a confirmation that was used runs nothing more (${label})`, async (t) => {
      const { client } = await connect(t);
      const { inputRequests, requestState } = await client.result("tools/call", write);
      const inputResponses = { [Object.keys(inputRequests)[0]]: accept() };
      const retry = () => client.request("tools/call", { ...write, inputResponses, requestState });
      const responses = await Promise.all([retry(), retry()]);
      assert.equal(responses.filter((response) => response.error?.code === -32602).length, 1);
      assert.equal((await retry()).error.code, -32602);
      assert.deepEqual(await written(client), ["late"]);
    });
  }
}
