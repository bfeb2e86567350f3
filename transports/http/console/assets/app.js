// Signs in, and shows the page that the address names.
import { get, token } from "./api.js";
import { approvalsPage, watchInbox } from "./approvals.js";
import { auditPage } from "./audit.js";
import { el, fill, fixed } from "./dom.js";
import { fleetPage } from "./fleet.js";
import { graphPage } from "./graph.js";
import { findToken, signInPage, signOut } from "./sign_in.js";
import { tasksPage } from "./tasks.js";
import { card, empty, heading, link, problem } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} Visit
 * @property {{subject: string, username: string, scopes: string[], local: boolean}} me
 * @property {string[]} parts Of the address, after the page's name.
 * @property {Record<string, string>} query
 * @property {AbortSignal} left Raised when another page is opened.
 */

/** @type {Record<string, {title: string, scopes: string[], show: (visit: Visit) => Promise<Child>}>} */
const PAGES = {
  approvals: { title: "Approvals", scopes: ["approve"], show: approvalsPage },
  fleet: { title: "Fleet", scopes: ["read"], show: fleetPage },
  audit: { title: "Audit", scopes: ["read", "audit"], show: auditPage },
  tasks: { title: "Tasks", scopes: ["read"], show: tasksPage },
  graph: { title: "Graph", scopes: ["read"], show: graphPage },
};

const main = fixed("main");
let session = new AbortController();
let visit = new AbortController();

/**
 * @param {string} title
 * @param {(left: AbortSignal) => Promise<Child>} make
 */
async function show(title, make) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  const content = await make(signal).catch((error) => [heading(title), problem(error)]);
  if (signal.aborted) return;
  document.title = `${title} · graph-os`;
  fill(main, content).ariaBusy = "false";
  scrollTo(0, 0);
  /** @type {HTMLElement | null} */ (main.querySelector(".chosen") ?? main.querySelector("h1"))?.focus();
}

/**
 * @param {Visit["me"]} me
 * @param {string} name
 */
const mayOpen = (me, name) => PAGES[name].scopes.some((scope) => me.scopes.includes(scope));

/** @param {Visit["me"]} me */
function route(me) {
  const [path, search] = location.hash.slice(1).split("?");
  const [asked, ...parts] = path.split("/");
  const names = Object.keys(PAGES);
  const name = names.includes(asked) ? asked : (names.find((one) => mayOpen(me, one)) ?? names[0]);
  for (const tab of fixed("header nav").querySelectorAll("a"))
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const { title, scopes } = PAGES[name];
  const query = Object.fromEntries(new URLSearchParams(search));
  const lacking = `It needs the scope ${scopes.join(" or ")}, and you have: ${me.scopes.join(", ")}.`;
  return show(title, async (left) =>
    mayOpen(me, name)
      ? PAGES[name].show({ me, parts: parts.map(decodeURIComponent), query, left })
      : [heading(title), card("", empty("Your token does not open this page", lacking))],
  );
}

/** @param {unknown} reason */
function askToSignIn(reason) {
  session.abort();
  token.set(null);
  fill(fixed("header nav"));
  fill(fixed("#account"));
  show("Sign in", () => signInPage(reason, enter));
}

async function enter() {
  /** @type {Visit["me"] | undefined} */
  const me = token.get() ? await get("me").catch(askToSignIn) : askToSignIn(null);
  if (!me) return;
  session.abort();
  const { signal } = (session = new AbortController());
  const waiting = el("span", { class: "count", hidden: true });
  const tabs = Object.keys(PAGES).filter((name) => mayOpen(me, name));
  fill(fixed("header nav"), tabs.map((name) => link(`#${name}`, PAGES[name].title, name === "approvals" && waiting)));
  fill(
    fixed("#account"),
    el("span", { title: me.scopes.join(" ") }, me.local ? "This machine" : me.username || me.subject),
    el("button", { class: "plain", click: signOut }, "Sign out"),
  );
  if (me.scopes.includes("approve"))
    watchInbox(signal, (count) => (fill(waiting, count).hidden = count === 0));
  addEventListener("hashchange", () => route(me), { signal });
  addEventListener("signed-out", (event) => askToSignIn(/** @type {CustomEvent} */ (event).detail), { signal });
  route(me);
}

// A new one-time link that is pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#link/") && location.reload());
findToken().then(enter, (error) => (token.get() ? enter() : askToSignIn(error)));
