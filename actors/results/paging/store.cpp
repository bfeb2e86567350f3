#include "actors/results/paging/store.hpp"

#include "actors/protocol/pointer.hpp"
#include "actors/results/paging/intake.hpp"
#include "actors/results/paging/search.hpp"
#include "config/base/text.hpp"

namespace graph_os::results {
namespace {

using text_source = std::function<void(const text_sink&)>;

/// Fills `wanted` from a text that is paged as it is made.
void fill_page(page& wanted, size_t page_bytes, const text_source& write) {
  pager pages{page_bytes, [&](std::string_view text) {
                wanted.total_bytes += text.size();
                if (++wanted.pages == wanted.of.page)
                  wanted.text = text;
              }};
  write([&](std::string_view text) { pages.add(text); });
  pages.finish();
}

/// Finds the phrase in the pages that `read_pages` gives.
void fill_with_matches(page& wanted, size_t page_bytes, const text_source& read_pages) {
  fill_page(wanted, page_bytes, [&](const text_sink& report) {
    line_search search{wanted.of.search, report};
    read_pages([&](std::string_view text) { search.add_page(text); });
    if (search.matches() == 0)
      report("No line has this text. The search is literal, and ignores case.");
    wanted.remark = fmt::format(" Matches: {}.", search.matches());
  });
}

expected<std::string> select_in(shelf& store, const stored_result& result, part which,
                                std::string_view pointer) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string document;
  document.reserve(result.bytes_of(which) + wire::check_padding);
  store.read(result, which, 1, 1, [&](std::string_view text) {
    document = text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  });
  auto start = trim(document);
  if (!wire::is_object(start) && !wire::is_array(start))
    return fail("this result is not JSON, so use `search` or `page`");
  store.read(result, which, 2, result.pages_of(which),
             [&](std::string_view text) { document += text; });
  if (auto fault = wire::check(document, wire::duplicate_keys::allow))
    return fail("this result is not JSON ({}), so use `search` or `page`", fault->message);
  return wire::resolve_pointer(document, pointer).transform(wire::compact);
}

/// The text is tried first, being what the reader has seen.
expected<std::string> select(shelf& store, const stored_result& result, std::string_view pointer) {
  if (result.pages_of(part::structured) == 0)
    return select_in(store, result, part::text, pointer);
  if (pointer == "/")
    return select_in(store, result, part::structured, pointer);
  return select_in(store, result, part::text, pointer).or_else([&](const error& in_text) {
    return select_in(store, result, part::structured, pointer).transform_error([&](error other) {
      return in_text.message.starts_with("there is no") ? in_text : other;
    });
  });
}

expected<page> find_page(shelf& store, const stored_result& result, const selection& of,
                         size_t inline_bytes) {
  page wanted{of};
  auto stored_pages = result.pages_of(part::text);
  auto selected_bytes = page_size(inline_bytes, of.pointer.size());
  auto matches_bytes = page_size(inline_bytes, of.pointer.size() + of.search.size());
  if (!of.pointer.empty()) {
    auto value = select(store, result, of.pointer);
    if (!value)
      return fail("pointer: {}.", value.error().message);
    if (of.search.empty())
      fill_page(wanted, selected_bytes, [&](const text_sink& take) { take(*value); });
    else
      fill_with_matches(wanted, matches_bytes, [&](const text_sink& take) {
        pager pages{selected_bytes, take};
        pages.add(*value);
        pages.finish();
      });
  } else if (!of.search.empty()) {
    fill_with_matches(wanted, matches_bytes, [&](const text_sink& take) {
      store.read(result, part::text, 1, stored_pages, take);
    });
  } else {
    wanted.pages = stored_pages;
    wanted.total_bytes = result.bytes_of(part::text);
    if (of.page >= 1 && of.page <= stored_pages)
      store.read(result, part::text, of.page, of.page, [&](auto text) { wanted.text = text; });
  }
  if (of.page < 1 || of.page > wanted.pages)
    return fail("page: there is no page {}; the pages are 1 to {}.", of.page, wanted.pages);
  return wanted;
}

mcp::refusal not_stored(mcp::refusal_code code, size_t bytes, std::string_view cause) {
  return {code,
          fmt::format("Its result has {} bytes, too many to show, and could not be stored: {}. Ask "
                      "for less at a time.",
                      bytes, cause),
          mcp::executed::yes};
}

} // namespace

reply_and_id store_result(shelf& store, const principal& owner, const mcp::result& whole,
                          bool is_resource, size_t inline_bytes, timestamp now) {
  const intake parts{whole.object.text(), is_resource, inline_bytes};
  if (!parts.is_oversized())
    return {whole, ""};
  try {
    auto stored = store.put(owner, parts.to_store(), now);
    if (!stored)
      return {not_stored(mcp::refusal_code::too_large, whole.object.size(), stored.error().message),
              ""};
    std::string first;
    store.read(*stored, part::text, 1, 1, [&](std::string_view text) { first = text; });
    return {parts.first_reply(*stored, std::move(first)), stored->id};
  } catch (const storage::failure& cause) {
    return {not_stored(mcp::refusal_code::unavailable, whole.object.size(), cause.what()), ""};
  }
}

mcp::outcome read_result(shelf& store, const principal& reader, const selection& wanted,
                         size_t inline_bytes, timestamp now) {
  try {
    auto result = store.find(reader, wanted.result_id, now);
    if (!result)
      return mcp::refusal{mcp::refusal_code::not_found,
                          "You have no stored result with this id. Results expire, and make way "
                          "for newer ones: get it again from its tool."};
    auto found = find_page(store, *result, wanted, inline_bytes);
    if (!found)
      return mcp::refusal{mcp::refusal_code::invalid_arguments, found.error().message};
    std::array blocks{mcp::text_block(found->text), mcp::text_block(found->note())};
    return mcp::result{wire::payload{wire::writer{}
                                         .raw("content", wire::array_of(blocks))
                                         .raw("_meta", found->meta())
                                         .finish()}};
  } catch (const storage::failure& cause) {
    return mcp::refusal{mcp::refusal_code::unavailable,
                        fmt::format("The result cannot be read: {}.", cause.what())};
  }
}

} // namespace graph_os::results
