#include "actors/results/paging/intake.hpp"

#include "config/base/text.hpp"

namespace graph_os::results {
namespace {

/// A byte takes at most six when it is escaped.
constexpr size_t most_escaped_growth = 6;
constexpr size_t most_source_bytes = 800;

} // namespace

intake::intake(std::string_view result, bool is_resource, size_t inline_bytes)
    : result_{result}, is_resource_{is_resource}, inline_bytes_{inline_bytes} {
  for (auto item : wire::elements(result_[list_name()]))
    sort_item(item);
  if (auto structured = result_["structuredContent"]; structured != "null")
    structured_ = structured;
}

void intake::sort_item(std::string_view item) {
  wire::object members{item};
  bool embedded = !is_resource_ && wire::equals(members["type"], "resource");
  if (embedded)
    members = wire::object{members["resource"]};
  auto text = members["text"];
  if (!wire::is_string(text) ||
      !(is_resource_ || embedded || wire::equals(members["type"], "text")))
    return others_.push_back(item);
  if (text == R"("")")
    return;
  if (texts_.empty() && !embedded)
    first_item_ = item;
  if (embedded || is_resource_)
    sources_.push_back(members["uri"]);
  texts_.push_back(text);
  escaped_bytes_ += text.size();
}

void intake::write_text(const text_sink& take) const {
  for (const auto& text : texts_) {
    if (&text != texts_.data())
      take("\n");
    unescape_in_pieces(text, take);
  }
}

bool intake::is_oversized() const {
  if (structured_.size() > inline_bytes_ ||
      escaped_bytes_ / most_escaped_growth > inline_bytes_ + texts_.size())
    return true;
  size_t bytes = 0;
  write_text([&](std::string_view text) { bytes += text.size(); });
  return bytes > inline_bytes_;
}

contents intake::to_store() const {
  contents source{.bytes_at_most = escaped_bytes_ + structured_.size(),
                  .page_bytes = page_size(inline_bytes_, remark().size())};
  auto* next = source.parts.data();
  if (!texts_.empty())
    *next++ = [this](const text_sink& take) { write_text(take); };
  if (!structured_.empty())
    *next = [this](const text_sink& take) { take(structured_); };
  return source;
}

std::string intake::remark() const {
  std::string remark;
  if (sources_.size() > (is_resource_ ? 1 : 0)) {
    std::string names;
    for (auto at = sources_.begin(); at != sources_.end() && names.size() <= most_source_bytes;
         ++at)
      names.append(names.empty() ? "" : ", ").append(wire::to_string(*at));
    remark = fmt::format(" It holds the text of {}.", shortened(names, most_source_bytes));
  }
  if (!texts_.empty() && !structured_.empty())
    remark +=
        fmt::format(" Its structured content ({} bytes) is at pointer \"/\".", structured_.size());
  return remark;
}

mcp::result intake::first_reply(const stored_result& stored, std::string first_page) const {
  const page first{{stored.id},
                   std::move(first_page),
                   stored.pages_of(part::text),
                   stored.bytes_of(part::text),
                   remark()};
  const wire::object carrier{first_item_};
  auto opening = first_item_.empty() ? mcp::text_block(first.text)
                                     : wire::with_member(carrier, "text", wire::quote(first.text));
  auto closing = !is_resource_ ? mcp::text_block(first.note())
                               : wire::writer{}
                                     .raw("uri", carrier["uri"])
                                     .text("mimeType", "text/plain")
                                     .text("text", first.note())
                                     .finish();
  std::vector<std::string_view> items{opening};
  items.insert(items.end(), others_.begin(), others_.end());
  items.emplace_back(closing);
  return {wire::payload{wire::writer{}
                            .raw(list_name(), wire::array_of(items))
                            .add_all(result_, {list_name(), "structuredContent", "_meta"})
                            .raw("_meta", first.meta(result_["_meta"]))
                            .finish()}};
}

} // namespace graph_os::results
