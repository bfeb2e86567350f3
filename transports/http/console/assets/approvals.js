// The inbox of calls that wait for a person.
import { get, post } from "./api.js";
import { announce, el, fill } from "./dom.js";
import { bytes, when } from "./format.js";
import { badge, button, card, code, empty, heading, note, problem, row } from "./widgets.js";

/** @import { Visit } from "./app.js" */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} subject
 * @property {string} username
 * @property {string} client_id
 * @property {string} tool
 * @property {string} shown The arguments as text; empty when they are too large for a listing.
 * @property {number} arguments_bytes
 * @property {boolean} can_remember
 * @property {string} requested
 * @property {string} expires
 */

const POLL_MS = 2000;
const ALWAYS_SHOWN_WHOLE = 8192;
const MOST_CARDS = 100;

/** @type {Set<(inbox: Approval[] | Error) => void>} */
const watchers = new Set();

let looks = 0;

async function refresh() {
  const look = ++looks;
  const inbox = await get("approvals").then((listing) => listing.approvals, (error) => error);
  // An answer that was overtaken would make the newest calls seem to have lapsed.
  if (look !== looks) return;
  for (const watcher of watchers) watcher(inbox);
}

/**
 * Looks at the inbox while the tab is visible. Any process that shares the store may add to it.
 * @param {AbortSignal} signal
 * @param {(count: number) => void} showCount
 */
export async function watchInbox(signal, showCount) {
  watch(signal, (inbox) => Array.isArray(inbox) && showCount(inbox.length));
  while (!signal.aborted) {
    if (!document.hidden) await refresh();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/**
 * @param {AbortSignal} signal
 * @param {(inbox: Approval[] | Error) => void} watcher
 */
function watch(signal, watcher) {
  if (signal.aborted) return;
  watchers.add(watcher);
  signal.addEventListener("abort", () => watchers.delete(watcher));
}

/**
 * A task's stage waits for good, which shows as an expiry far off.
 * @param {Approval} call
 */
const isCheckpoint = (call) => Date.parse(call.expires) - Date.parse(call.requested) > 86_400_000;

class ApprovalCard {
  #settled = false;
  #deciding = false;
  #actions = row();
  #text = el("pre");
  #remember = el("input", { type: "checkbox" });

  /**
   * @param {Approval} call
   * @param {boolean} chosen
   */
  constructor(call, chosen) {
    this.call = call;
    const who = call.username && call.username !== call.subject ? `${call.username} (${call.subject})` : call.subject;
    this.element = el(
      "article",
      { class: chosen ? "card chosen" : "card", tabindex: -1, "aria-label": `${call.tool} for ${who}` },
      row(el("h2", {}, code(call.tool)), el("span", { class: "quiet push" }, code(call.id))),
      note("For ", el("strong", {}, who), call.client_id && ` through ${call.client_id}`, ", asked at ", when(call.requested), ...(isCheckpoint(call) ? [" by a task"] : [", open until ", when(call.expires)])),
      this.#text,
      this.#actions,
    );
    fill(this.#text, call.shown || "The arguments are too large to show unasked.");
    this.#offer(call.arguments_bytes <= ALWAYS_SHOWN_WHOLE && call.shown !== "" && !call.shown.includes("BYTES NOT SHOWN"));
  }

  /**
   * Approve is offered only once nothing of the arguments is left out.
   * @param {boolean} whole
   */
  #offer(whole) {
    const { can_remember, arguments_bytes } = this.call;
    fill(
      this.#actions,
      whole
        ? button("Approve", () => this.#decide("approve"), "primary")
        : button(`Show all ${bytes(arguments_bytes)}`, () => this.#showWhole()),
      button("Deny", () => this.#decide("deny")),
      whole && can_remember && el("label", {}, this.#remember, "Allow this tool for the rest of that session"),
    );
  }

  async #showWhole() {
    const [call] = (await get(`approvals/${this.call.id}`)).approvals;
    if (!call) return this.lapse();
    fill(this.#text, call.shown);
    this.#offer(true);
    this.element.focus();
  }

  /** @param {"approve" | "deny"} decision */
  async #decide(decision) {
    this.#deciding = true;
    const body = { remember: decision === "approve" && this.#remember.checked };
    const { status } = await post(`approvals/${this.call.id}/${decision}`, body).finally(() => (this.#deciding = false));
    const runs = isCheckpoint(this.call) ? "The task goes on." : "It runs when the agent repeats the call.";
    const next = status === "approved" ? runs : "It will not run.";
    this.#settle(status, next);
    announce(`${this.call.tool} ${status}. ${next}`);
    this.element.focus();
    refresh();
  }

  lapse() {
    if (!this.#settled && !this.#deciding) this.#settle("closed", "It was decided elsewhere, or has lapsed.");
  }

  /**
   * @param {string} status
   * @param {string} text
   */
  #settle(status, text) {
    this.#settled = true;
    this.element.classList.add("settled");
    fill(this.#actions, badge(status), el("span", { class: "quiet" }, text));
  }

  get waiting() {
    return !this.#settled;
  }
}

/** @param {Visit} visit */
export async function approvalsPage({ parts: [chosen], left }) {
  /** @type {Map<string, ApprovalCard>} */
  const cards = new Map();
  const list = el("div");
  const status = el("div");

  // Cards stay where they are and new ones go last, so that no button moves under the pointer.
  /** @param {Approval[] | Error} inbox */
  function update(inbox) {
    if (inbox instanceof Error) return fill(status, problem(inbox));
    const ids = new Set(inbox.map((call) => call.id));
    for (const [id, one] of cards) if (!ids.has(id)) one.lapse();
    let room = MOST_CARDS - [...cards.values()].filter((one) => one.waiting).length;
    const fresh = inbox.filter((call) => !cards.has(call.id)).reverse();
    for (const call of fresh.filter((one) => one.id === chosen || room-- > 0)) {
      const made = new ApprovalCard(call, call.id === chosen);
      cards.set(call.id, made);
      list.append(made.element);
    }
    const hint = "A write whose client cannot ask you appears here within seconds.";
    if (cards.size === 0) fill(status, card("", empty("Nothing is waiting", hint)));
    else fill(status, room < 0 && note(`${-room} more will follow as you decide these.`));
  }

  update((await get("approvals")).approvals);
  refresh();
  watch(left, update);
  const gone = chosen && !cards.has(chosen);
  return [heading("Approvals"), gone && problem(`No call of yours waits under ${chosen}. It may have lapsed.`), list, status];
}
