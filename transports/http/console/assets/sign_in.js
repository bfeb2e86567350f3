// Getting a token: from a one-time link, the identity provider, another tab, or the clipboard.
import { request, token } from "./api.js";
import { el } from "./dom.js";
import { button, field, form, heading, note, problem } from "./widgets.js";

const PENDING = "graph-os.sign-in";
const ROUTE = "console/sign-in";

// A link to an approval opens a new tab, which has no token of its own. Only our origin hears this.
const tabs = new BroadcastChannel("graph-os");
tabs.addEventListener("message", ({ data }) => {
  if (data.wanted && token.get()) tabs.postMessage({ token: token.get() });
  if (data.signedOut) leave();
});

function leave() {
  token.set(null);
  location.reload();
}

/** Signs every tab out. */
export function signOut() {
  tabs.postMessage({ signedOut: true });
  leave();
}

/** @returns {Promise<string | null>} */
function borrowToken() {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.token && resolve(data.token));
    tabs.postMessage({ wanted: true });
    setTimeout(resolve, 300, null);
  });
}

/** @param {object} proof */
const redeem = async (proof) => (await (await request(ROUTE, proof)).json()).token;

/** @param {ArrayBuffer | Uint8Array} data */
const base64url = (data) =>
  btoa(String.fromCharCode(...new Uint8Array(data)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** @param {{authorization_url: string, issuer: string, sends_issuer: boolean, redirect_uri: string}} provider */
async function visitProvider({ authorization_url, issuer, sends_issuer, redirect_uri }) {
  // The provider sends the browser back to the public URL, where the verifier has to be.
  if (new URL(redirect_uri).origin !== location.origin)
    return location.assign(redirect_uri + location.hash);
  const [state, verifier] = [16, 32].map((size) => base64url(crypto.getRandomValues(new Uint8Array(size))));
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  sessionStorage.setItem(PENDING, JSON.stringify({ state, verifier, issuer, sends_issuer, page: location.hash }));
  const proof = { state, code_challenge: base64url(digest), code_challenge_method: "S256" };
  location.assign(`${authorization_url}&${new URLSearchParams(proof)}`);
}

/** @param {URLSearchParams} answer */
function returnFromProvider(answer) {
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? "{}");
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", location.pathname + (pending.page ?? ""));
  const fromIssuer = answer.has("iss") ? answer.get("iss") === pending.issuer : !pending.sends_issuer;
  if (answer.get("state") !== pending.state || !fromIssuer)
    throw new Error("This sign-in was not started here. Try again.");
  if (answer.has("error"))
    throw new Error(`The provider refused: ${answer.get("error_description") ?? answer.get("error")}`);
  return redeem({ code: answer.get("code"), verifier: pending.verifier });
}

/** Takes up whatever the address or another tab brings. */
export async function findToken() {
  const query = new URLSearchParams(location.search);
  const [, link] = /^#link\/(.*)/.exec(location.hash) ?? [];
  if (link) {
    history.replaceState(null, "", location.pathname);
    token.set(await redeem({ link }));
  } else if (query.has("state")) token.set(await returnFromProvider(query));
  else if (!token.get()) token.set(await borrowToken());
}

/**
 * @param {unknown} reason Why the last attempt failed, if one did.
 * @param {() => void} signedIn
 */
export async function signInPage(reason, signedIn) {
  const ways = await (await request(ROUTE)).json();
  const pasted = el("input", { type: "password", autocomplete: "off", required: true });
  const submit = () => {
    token.set(pasted.value.replace(/^\s*Bearer\s|[^!-~]/gi, ""));
    signedIn();
  };
  const provider = ways.authorization_url
    ? el("p", {}, button(`Sign in at ${new URL(ways.issuer).host}`, () => visitProvider(ways), "primary"))
    : note(ways.unavailable);
  const use = el("button", { class: ways.authorization_url ? "" : "primary" }, "Use this token");
  return el(
    "section",
    { class: "card narrow" },
    heading("Sign in"),
    reason != null && problem(reason),
    ways.local
      ? note("Open the link that graph-os console printed in your terminal.")
      : [provider, form(submit, field("Access token", pasted), use)],
  );
}
