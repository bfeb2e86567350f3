#include "actors/protocol/outcome.hpp"

#include "actors/protocol/revision.hpp"
#include "config/base/version.hpp"

namespace graph_os::mcp {
namespace {

std::string refusal_fields(const refusal& no) {
  wire::writer fields;
  fields.text("code", to_string(no.code)).text("executed", to_string(no.ran));
  if (!no.approval_id.empty())
    fields.text("approval_id", no.approval_id);
  return wire::writer{}.raw(meta::refusal, fields.finish()).finish();
}

wire::writer with_content(std::initializer_list<std::string_view> texts) {
  std::vector<std::string> blocks;
  for (const auto& text : texts)
    if (blocks.empty() || !text.empty())
      blocks.push_back(text_block(text));
  wire::writer out;
  out.raw("content", wire::array_of(blocks));
  return out;
}

} // namespace

bool result::is_error() const {
  return wire::object{object.text()}["isError"] == "true";
}

std::string_view to_string(refusal_code code) {
  constexpr std::array<std::string_view, 12> names{"unknown_tool",
                                                   "invalid_arguments",
                                                   "confirmation_required",
                                                   "confirmation_declined",
                                                   "timeout",
                                                   "busy",
                                                   "circuit_open",
                                                   "unavailable",
                                                   "rate_limited",
                                                   "too_large",
                                                   "not_found",
                                                   "audit_unavailable"};
  return names[static_cast<size_t>(code)];
}

std::string_view to_string(executed value) {
  return value == executed::no ? "no" : value == executed::yes ? "yes" : "unknown";
}

std::string refusal::explanation() const {
  std::string_view status = ran == executed::no ? "The call did not run"
                            : ran == executed::yes
                                ? "The call ran, so do not repeat it if it changes anything"
                                : "The call may have run, so check its effect before you repeat it";
  return fmt::format("{} ({}). {}", status, to_string(code), text);
}

result refusal::to_result() const {
  return {wire::payload{with_content({explanation()})
                            .flag("isError", true)
                            .raw("_meta", refusal_fields(*this))
                            .finish()}};
}

rpc::failure refusal::to_failure() const {
  bool callers_fault = code == refusal_code::invalid_arguments || code == refusal_code::not_found;
  return rpc::make_failure(callers_fault ? rpc::invalid_params : rpc::internal_error, explanation(),
                           refusal_fields(*this));
}

std::string text_block(std::string_view text) {
  return wire::writer{text.size() + 64}.text("type", "text").text("text", text).finish();
}

result text_result(std::string_view text, bool is_error) {
  return {wire::payload{with_content({text}).raw("isError", is_error ? "true" : "").finish()}};
}

result structured_result(std::string_view object, std::string_view note) {
  return {wire::payload{with_content({object, note}).raw("structuredContent", object).finish()}};
}

const std::string& implementation() {
  static const auto text =
      wire::writer{}.text("name", "graph-os").text("version", version()).finish();
  return text;
}

} // namespace graph_os::mcp
