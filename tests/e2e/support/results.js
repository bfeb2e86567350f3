import assert from "node:assert/strict";

/** The text blocks of a tool result, joined. */
export const textOf = (result) =>
  result.content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n");

/** `{code, executed, approval_id}` when graph-os refused the call. */
export const refusalOf = (result) => result._meta?.["graph-os/error"];

// Answers to a form and to a sampling request.
export const accept = (content = { confirm: true }) => ({ action: "accept", content });
export const decline = () => ({ action: "decline" });
export const sampled = (text) => ({
  role: "assistant",
  model: "test",
  content: { type: "text", text },
});

/** The pages of a paged result, of which `first` is the reply to the call. */
export async function readAllPages(client, first) {
  const stored = first._meta?.["graph-os/result"];
  assert.ok(stored, `the result is not paged: ${textOf(first).slice(0, 300)}`);
  const pages = [first.content[0].text];
  for (let page = 2; page <= stored.pages; page++) {
    const next = await client.call("read_result", { result_id: stored.result_id, page });
    assert.ok(!next.isError, textOf(next));
    pages.push(next.content[0].text);
  }
  return pages;
}
