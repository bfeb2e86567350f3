#include "actors/session/form.hpp"

#include "actors/protocol/display.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {

std::string confirmation_form(const proposed_call& proposal, const std::string& preview) {
  constexpr size_t shown_bytes = 8000;
  wire::writer fields;
  fields.raw("confirm", R"({"type":"boolean","title":"Run this call"})");
  if (proposal.waivable)
    fields.raw("remember",
               R"({"type":"boolean","title":"Do not ask again for this tool in this session"})");
  auto message = fmt::format(
      "graph-os: allow this call to {}{}?\n\n{}", proposal.tool,
      proposal.server.empty() ? "" : fmt::format(" on the server {}", printable(proposal.server)),
      preview.empty() ? show_arguments(proposal.arguments.text(), shown_bytes) : preview);
  auto schema = wire::writer{}
                    .text("type", "object")
                    .raw("properties", fields.finish())
                    .raw("required", R"(["confirm"])")
                    .finish();
  return wire::writer{}.text("message", message).raw("requestedSchema", schema).finish();
}

form_answer read_form_answer(std::string_view result) {
  wire::object fields{result};
  wire::object content{fields["content"]};
  if (!wire::equals(fields["action"], "accept") || content["confirm"] != "true")
    return form_answer::declined;
  return content["remember"] == "true" ? form_answer::accepted_for_good : form_answer::accepted;
}

mcp::refusal awaiting_person(const proposed_call& proposal, form_answer said,
                             const std::string& approval_id, std::string_view console_url) {
  auto way = fmt::format("run `graph-os approvals approve {}` in a terminal", approval_id);
  if (!console_url.empty())
    way = fmt::format("open {}#approvals/{} or, on the machine of graph-os, {}", console_url,
                      approval_id, way);
  if (said == form_answer::declined) {
    auto text =
        fmt::format("The call to {} was declined, so do not repeat it unasked.", proposal.tool);
    if (!approval_id.empty())
      text += fmt::format(
          " If the person saw no form and wants it to run, they can {}; then repeat this call.",
          way);
    return {mcp::refusal_code::confirmation_declined, text, mcp::executed::no, approval_id};
  }
  return {
      mcp::refusal_code::confirmation_required,
      fmt::format(
          "{} writes, so a person must confirm it. Ask them to {}{}; then repeat this call with "
          "the same arguments. Do not approve it yourself.",
          proposal.tool, said == form_answer::overdue ? "answer the open form, or to " : "", way),
      mcp::executed::no, approval_id};
}

} // namespace graph_os::serving
