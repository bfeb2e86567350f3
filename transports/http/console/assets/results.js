// A stored result, a page at a time.
import { callTool } from "./api.js";
import { el } from "./dom.js";
import { bytes } from "./format.js";
import { block, eventually, row } from "./widgets.js";

/** @param {string} id */
export function storedResult(id) {
  const place = el("div", { tabindex: -1 });
  /** @param {number} page */
  async function load(page) {
    const result = await callTool("read_result", { result_id: id, page });
    const { pages = 1, total_bytes = 0 } = result._meta?.["graph-os/result"] ?? {};
    /** @type {(label: string, to: number) => Node} */
    const turn = (label, to) => {
      const click = () => eventually(place, load(to)).focus();
      return el("button", { disabled: to < 1 || to > pages, click }, label);
    };
    const position = el("span", { class: "quiet" }, `Page ${page} of ${pages}, ${bytes(total_bytes)} in all`);
    return [block(result.content[0].text), pages > 1 && row(turn("Previous", page - 1), turn("Next", page + 1), position)];
  }
  return eventually(place, load(1));
}
