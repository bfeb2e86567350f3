// The "client" that the conformance suite starts: an agent and a person in front of graph-os,
// whose one child is the scenario's server.
import { eventually } from "./events.js";
import { logIn } from "./remote.js";
import { accept, textOf } from "./results.js";
import { sandbox } from "./sandbox.js";

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const MOST_LOGINS = 3;

/** Values for an object schema: the defaults, and anything for the rest of what it requires. */
function filledIn({ properties = {}, required = [] }) {
  const any = { number: 1, integer: 1, string: "text", boolean: true, object: {}, array: [] };
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([name, field]) => required.includes(name) || "default" in field)
      .map(([name, field]) => [name, field.default ?? any[field.type]]),
  );
}

/** Uses all that the child offers, and gives everything that graph-os said. */
async function useEverything(box) {
  const client = await box.raw({ elicit: (form) => accept(filledIn(form.requestedSchema)) });
  const search = async () => textOf(await client.call("find_tools", { query: "test" }));
  await eventually(async () => !/still starting/.test(await search()));
  const said = [await search()];
  const tools = (await client.result("tools/list")).tools.filter((one) => /^c__/.test(one.name));
  const stated = context.toolCalls?.map((call) => ({ ...call, name: `c__${call.name}` }));
  const usual = tools.map(({ name, inputSchema }) => ({
    name,
    arguments: /schema_echo/.test(name) ? { schema: tools[0].inputSchema } : filledIn(inputSchema),
  }));
  const responses = await Promise.all((stated ?? usual).map((c) => client.request("tools/call", c)));
  said.push(...responses.map(({ result, error }) => error?.message ?? textOf(result)));
  for (const { name } of (await client.result("prompts/list")).prompts)
    await client.request("prompts/get", { name });
  for (const { uri } of (await client.result("resources/list")).resources)
    await client.request("resources/read", { uri });
  await client.close();
  return said.join("\n");
}

function oauthKey() {
  // The suite has its own address for the document that describes a client.
  if (scenario === "auth/basic-cimd")
    return { client_id: "https://conformance-test.local/client-metadata.json" };
  const { client_id, client_secret } = context;
  return client_id && { client_id, client_secret };
}

const entry = { url: process.argv.at(-1), oauth: oauthKey(), preapproved: ["*"] };
const box = sandbox({ after() {} }, { catalog: { c: entry }, settings: { MCP_ALWAYS_LOAD: ["c"] } });
try {
  let logins = 0;
  const person = async (scope) => {
    const { code, stderr } = await logIn(box, ["c", ...(scope ? ["--scope", scope] : [])]);
    if (code !== 0) throw new Error(stderr);
    logins++;
  };
  if (scenario === "auth/pre-registration") await person();
  for (;;) {
    const said = await useEverything(box);
    console.log(said);
    const advice = /graph-os login c(?: --scope '([^']*)')?/.exec(said);
    if (!advice || logins === MOST_LOGINS) break;
    await person(advice[1]);
  }
} finally {
  await box.close();
}
