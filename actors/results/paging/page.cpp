#include "actors/results/paging/page.hpp"

#include "actors/protocol/revision.hpp"

namespace graph_os::results {
namespace {

constexpr size_t note_bytes = 320;

std::string next_call(const selection& of) {
  wire::writer arguments;
  arguments.text("result_id", of.result_id).number("page", static_cast<int64_t>(of.page + 1));
  if (!of.search.empty())
    arguments.text("search", of.search);
  if (!of.pointer.empty())
    arguments.text("pointer", of.pointer);
  return arguments.finish();
}

} // namespace

std::string page::note() const {
  bool plain = of.search.empty() && of.pointer.empty();
  auto place = fmt::format("Page {} of {} ({} bytes in all) {} stored result {}.", of.page, pages,
                           total_bytes, plain ? "of" : "from", of.result_id);
  auto onward = of.page < pages
                    ? fmt::format(" For the next, call read_result with {}.", next_call(of))
                    : " This is the last page.";
  std::string_view hint = plain && of.page == 1 && pages > 1
                              ? " read_result also takes `search` to find lines, and `pointer` "
                                "for a part of JSON."
                              : "";
  return fmt::format("[{}{}{}{}]", place, onward, hint, remark);
}

std::string page::meta(std::string_view existing) const {
  auto place = wire::writer{}
                   .text("result_id", of.result_id)
                   .number("page", static_cast<int64_t>(of.page))
                   .number("pages", static_cast<int64_t>(pages))
                   .number("total_bytes", static_cast<int64_t>(total_bytes))
                   .finish();
  return wire::with_member(wire::object{existing}, mcp::meta::stored_result, place);
}

size_t page_size(size_t inline_bytes, size_t remark_bytes) {
  return inline_bytes - std::min(note_bytes + remark_bytes, inline_bytes / 2);
}

} // namespace graph_os::results
