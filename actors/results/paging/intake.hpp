#pragma once

#include "actors/results/paging/page.hpp"
#include "actors/results/paging/shelf.hpp"

namespace graph_os::results {

/// A tool's or a resource's result, taken apart without copying it. It must outlive this.
class intake {
public:
  intake(std::string_view result, bool is_resource, size_t inline_bytes);

  /// Whether its text or its structured content is over the inline limit.
  bool is_oversized() const;

  /// Its texts, with a line break between two; where there are none, its structured content.
  contents to_store() const;

  /// The result with its text replaced by the first page, and the note at the end.
  mcp::result first_reply(const stored_result& stored, std::string first_page) const;

private:
  std::string_view list_name() const { return is_resource_ ? "contents" : "content"; }
  void sort_item(std::string_view item);
  void write_text(const text_sink& take) const;
  std::string remark() const;

  wire::object result_;
  bool is_resource_;
  size_t inline_bytes_;

  /// JSON strings.
  std::vector<std::string_view> texts_;
  size_t escaped_bytes_ = 0;
  std::string_view structured_;

  /// The item that carries the first page, the URIs of texts that came from resources, and the
  /// items that are no text.
  std::string_view first_item_;
  std::vector<std::string_view> sources_;
  std::vector<std::string_view> others_;
};

} // namespace graph_os::results
