// The admin API, with this tab's token.

const TOKEN = "graph-os.token";
const MOST_PAGES = 200;

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string | null} value */
  set: (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN)),
};

export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Keeps integers that JavaScript would round as they were written, where the browser can.
 * @param {string} text
 */
function parse(text) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);
  if (!rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keep = (key, value, { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value;
  return JSON.parse(text, keep);
}

/**
 * A GET or, with a body, a POST. A 401 also raises the window's `signed-out` event.
 * @param {string} path
 * @param {object} [body]
 */
export async function request(path, body) {
  const headers = { authorization: `Bearer ${token.get() ?? ""}`, "content-type": "application/json" };
  const sent = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  const response = await fetch(path, sent).catch(() => {
    throw new ApiError(0, "graph-os cannot be reached.");
  });
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  const text = said.error?.message ?? said.error_description ?? `HTTP ${response.status}`;
  const error = new ApiError(response.status, text[0].toUpperCase() + text.slice(1));
  if (response.status === 401) dispatchEvent(new CustomEvent("signed-out", { detail: error }));
  throw error;
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export async function get(path, query = {}) {
  return parse(await (await request(`api/admin/${path}?${new URLSearchParams(query)}`)).text());
}

/**
 * @param {string} path
 * @param {object} body
 */
export async function post(path, body) {
  return parse(await (await request(`api/admin/${path}`, body)).text());
}

/**
 * @typedef {object} ToolResult
 * @property {{text?: string}[]} content
 * @property {any} [structuredContent]
 * @property {boolean} [isError]
 * @property {{"graph-os/result"?: {result_id: string, page: number, pages: number, total_bytes: number}}} [_meta]
 */

/**
 * Calls a tool through the governed path. A refusal is thrown.
 * @param {string} name
 * @param {object} args
 * @returns {Promise<ToolResult>}
 */
export async function callTool(name, args) {
  const result = await post(`tools/${name}`, args);
  if (result.isError) throw new Error(result.content[0]?.text ?? `${name} failed.`);
  return result;
}

/**
 * What a built-in tool returns as data, from all its pages.
 * @param {string} name
 * @param {object} args
 */
export async function toolData(name, args) {
  const result = await callTool(name, args);
  const stored = result._meta?.["graph-os/result"];
  if (!stored) return result.structuredContent;
  if (stored.pages > MOST_PAGES) throw new Error("The answer is too large to show. Ask for less.");
  let text = result.content[0].text ?? "";
  for (let page = 2; page <= stored.pages; page++)
    text += (await callTool("read_result", { result_id: stored.result_id, page })).content[0].text;
  return parse(text);
}
