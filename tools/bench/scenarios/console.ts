import { openTab, pasteToken, settled, startBrowser } from "../../../tests/e2e/support/browser.js";
import {
  allListed,
  fleetOf,
  toolSearchMissing,
  toolSearchRows,
} from "../../../tests/e2e/support/tool_search.js";
import type { Bench, Row } from "../frame/bench.ts";
import { type GraphOs, graphOs } from "../frame/graph_os.ts";

export const about = "opening the console's pages with a million audit records and 3,344 tools";

const echoTools = 4;
const pages = ["approvals", "fleet", "fleet/echo", "audit", "audit/findings", "tasks", "graph"];

/** Gives the time from loading a page until its content is there, and until its charts are too. */
async function opener(bench: Bench, ours: GraphOs): Promise<(name: string) => Promise<Row>> {
  const page = await openTab(await startBrowser(bench), ours.box);
  const token = ours.box.token({ scope: "admin approve", claims: { client_id: "graph-os-console" } });
  await pasteToken(page, `${ours.url}/console`, token);
  await page.addInitScript(`new MutationObserver(() => {
    if (document.querySelector("main[aria-busy=false]")) window.opened ??= performance.now();
    if (window.opened && !document.querySelector("[aria-busy=true]")) window.whole ??= performance.now();
  }).observe(document, { subtree: true, childList: true, attributes: true })`);
  let visits = 0;
  return async (name) => {
    await page.goto(`${ours.url}/console?visit=${++visits}#${name}`);
    await settled(page);
    if ((await page.getByRole("alert").count()) > 0) throw new Error(`${name} shows an error`);
    return page.evaluate("({ 'open, ms': window.opened, 'complete, ms': window.whole })");
  };
}

export async function run(bench: Bench): Promise<void> {
  if (toolSearchMissing) return console.log(`skipped: ${toolSearchMissing}`);
  const tools = ["tools", "distractors"].flatMap(toolSearchRows);
  const full = await graphOs(bench, { catalog: await fleetOf(bench, tools) });
  await allListed(await full.box.raw({ transport: "http", url: full.url }), tools.length + echoTools);
  for (let made = 0; made < bench.scaled(1e6); )
    made += (await bench.load(await full.target(), 32)).rate * bench.options.seconds;

  const openFull = await opener(bench, full);
  const openEmpty = await opener(bench, await graphOs(bench));
  for (const name of pages) {
    const rows = await bench.compare(`#${name}`, {
      "nearly empty": () => openEmpty(name),
      full: () => openFull(name),
    });
    const ratio = rows.full["open, ms"] / rows["nearly empty"]["open, ms"];
    bench.atMost(`the time to open #${name}, full over nearly empty`, ratio, 3);
  }
}
