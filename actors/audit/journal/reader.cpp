#include "actors/audit/journal/reader.hpp"

#include <fnmatch.h>
#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <tuple>
#include <utility>

#include "actors/audit/journal/backward_file.hpp"
#include "actors/audit/journal/chain.hpp"

#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::audit {
namespace {

/// Puts all records in one order: time, file name, offset.
using place = std::tuple<std::string_view, std::string_view, size_t>;

place place_of(const backward_file& file) {
  return {time_of(file.line()), file.name(), file.offset()};
}

std::string to_cursor(const place& at) {
  return to_base64url(fmt::format("{}/{}/{}", get<0>(at), get<1>(at), get<2>(at)));
}

expected<place> parse_place(std::string_view decoded_cursor) {
  auto parts = split(decoded_cursor, "/");
  auto offset = parts.size() == 3 ? wire::to_integer(parts[2]) : std::nullopt;
  if (!offset || parts[0].size() != time_size)
    return fail("the cursor is not one that an earlier listing gave");
  return place{parts[0], parts[1], *offset};
}

/// Decides on a line, mostly without parsing it.
class matcher {
public:
  explicit matcher(const filter& wanted) : wanted_{wanted} {
    auto glob = wanted.tool.find_first_of("*?[\\") != std::string::npos;
    for (const auto& text :
         {wanted.call_id, wanted.task_id, glob ? "" : wanted.tool, wanted.outcome, wanted.server,
          wanted.subject, wanted.owner ? wanted.owner->subject : ""})
      if (!text.empty())
        needles_.push_back(wire::quote(text));
  }

  bool accepts(std::string_view line) const {
    for (const auto& needle : needles_)
      if (!::memmem(line.data(), line.size(), needle.data(), needle.size()))
        return false;
    wire::object record{line};
    auto is = [&](const std::string& text, std::string_view field, std::string_view other = "") {
      return text.empty() || wire::equals(record[field], text) ||
             (!other.empty() && wire::equals(record[other], text));
    };
    return is(wanted_.call_id, "call_id") && is(wanted_.task_id, "task_id") &&
           is(wanted_.server, "server") && is(wanted_.outcome, "outcome", "event") &&
           is(wanted_.subject, "subject", "username") && has_tool(record) && is_owned(record);
  }

private:
  bool has_tool(const wire::object& record) const {
    return wanted_.tool.empty() ||
           ::fnmatch(wanted_.tool.c_str(), wire::to_string(record["tool"]).c_str(), 0) == 0;
  }

  bool is_owned(const wire::object& record) const {
    return !wanted_.owner || (wire::to_string(record["subject"]) == wanted_.owner->subject &&
                              wire::to_string(record["issuer"]) == wanted_.owner->issuer);
  }

  const filter& wanted_;
  std::vector<std::string> needles_;
};

/// The records of all files from before `end` back to `since`, newest first. A file whose times are
/// known is opened only when its turn may have come.
class merger {
public:
  merger(const log_source& log, std::string since, std::optional<place> end)
      : log_{log}, since_{std::move(since)}, end_{std::move(end)}, closed_{log.files()} {
    std::erase_if(closed_, [this](const journal_file& file) {
      return file.newest < since_ || (end_ && file.oldest > get<0>(*end_));
    });
    std::ranges::sort(closed_, {}, &journal_file::newest);
  }

  /// The file that stands on the next record, until the next call; null after the last.
  const backward_file* next() {
    if (auto* last = std::exchange(current_, nullptr)) {
      if (last->step())
        push(*last);
      else
        last->shrink();
    }
    for (; !closed_.empty() && (heap_.empty() || closed_.back().newest >= newest_time());
         closed_.pop_back())
      open(closed_.back());
    if (heap_.empty() || newest_time() < since_)
      return nullptr;
    std::ranges::pop_heap(heap_, is_older);
    current_ = heap_.back();
    heap_.pop_back();
    return current_;
  }

private:
  static bool is_older(const backward_file* a, const backward_file* b) {
    return place_of(*a) < place_of(*b);
  }

  std::string_view newest_time() const { return time_of(heap_.front()->line()); }

  void open(const journal_file& listed) {
    backward_file file{log_, listed};
    if (end_)
      file.skip(
          [&](auto time, size_t offset) { return place{time, listed.name, offset} >= *end_; });
    if (!file.step())
      return;
    file.shrink();
    push(opened_.emplace_back(std::move(file)));
  }

  void push(backward_file& file) {
    heap_.push_back(&file);
    std::ranges::push_heap(heap_, is_older);
  }

  const log_source& log_;
  std::string since_;
  std::optional<place> end_;

  /// The newest last.
  std::vector<journal_file> closed_;
  std::deque<backward_file> opened_;
  std::vector<backward_file*> heap_;
  backward_file* current_ = nullptr;
};

std::string take_matches(merger records, const query& asked,
                         const std::function<bool(std::string_view)>& take) {
  const matcher wanted{asked.wanted};
  std::string checked;
  size_t bytes = 0;
  while (const auto* newest = records.next()) {
    auto line = newest->line();
    bytes += line.size();
    bool matches =
        wanted.accepts(line) && !wire::check(checked = line, wire::duplicate_keys::allow);
    if ((matches && !take(checked)) || bytes >= asked.most_bytes) {
      auto cursor = to_cursor(place_of(*newest));
      return records.next() ? cursor : "";
    }
  }
  return "";
}

} // namespace

expected<std::string> read_records(const log_source& log, const query& asked,
                                   const std::function<bool(std::string_view)>& take) {
  const auto until = asked.wanted.until ? to_rfc3339(*asked.wanted.until) : "";
  const auto cursor = from_base64(asked.cursor).value_or("");
  std::optional<place> end;
  if (!until.empty())
    end = place{until, "", 0};
  if (!asked.cursor.empty()) {
    auto stopped = parse_place(cursor);
    if (!stopped)
      return fail(stopped.error());
    end = std::min(*stopped, end.value_or(*stopped));
  }
  auto since = asked.wanted.since ? to_rfc3339(*asked.wanted.since) : "";
  try {
    return take_matches({log, std::move(since), end}, asked, take);
  } catch (const std::runtime_error& cause) {
    return fail("the audit log cannot be read: {}", cause.what());
  }
}

} // namespace graph_os::audit
