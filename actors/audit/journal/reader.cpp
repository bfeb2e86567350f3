#include "actors/audit/journal/reader.hpp"

#include <fnmatch.h>
#include <algorithm>
#include <charconv>
#include <cstring>
#include <tuple>

#include "actors/audit/journal/backward_file.hpp"
#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::audit {
namespace {

/// Puts all records in one order: time, file name, offset.
using place = std::tuple<std::string_view, std::string_view, size_t>;

struct source {
  std::string name;
  backward_file file;

  place where() const { return {time_of(file.line()), name, file.offset()}; }
};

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

/// Each file that has records before `end`, standing on the last of them.
std::vector<source> open_sources(const std::filesystem::path& folder,
                                 const std::vector<std::string>& names,
                                 const std::optional<place>& end) {
  std::vector<source> sources;
  for (const auto& name : names) {
    backward_file file{folder / name};
    if (end)
      file.skip([&](auto time, size_t offset) { return place{time, name, offset} >= *end; });
    if (!file.step())
      continue;
    file.shrink();
    sources.push_back({name, std::move(file)});
  }
  return sources;
}

std::string merge(std::vector<source> sources, const query& asked,
                  const std::function<bool(std::string_view)>& take) {
  auto older = [](const source* a, const source* b) { return a->where() < b->where(); };
  std::vector<source*> heap;
  heap.reserve(sources.size());
  for (auto& one : sources)
    heap.push_back(&one);
  std::make_heap(heap.begin(), heap.end(), older);
  const auto since = asked.wanted.since ? to_rfc3339(*asked.wanted.since) : "";
  const matcher wanted{asked.wanted};
  std::string cursor;
  std::string checked;
  for (size_t bytes = 0; !heap.empty() && get<0>(heap.front()->where()) >= since;) {
    if (!cursor.empty())
      return cursor;
    std::pop_heap(heap.begin(), heap.end(), older);
    auto& newest = *heap.back();
    auto line = newest.file.line();
    bytes += line.size();
    bool matches =
        wanted.accepts(line) && !wire::check(checked = line, wire::duplicate_keys::allow);
    if ((matches && !take(checked)) || bytes >= asked.most_bytes)
      cursor = to_cursor(newest.where());
    if (newest.file.step()) {
      std::push_heap(heap.begin(), heap.end(), older);
    } else {
      newest.file.shrink();
      heap.pop_back();
    }
  }
  return "";
}

} // namespace

expected<std::string> read_records(const std::filesystem::path& folder, const query& asked,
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
  auto names = list_files(folder);
  if (!names)
    return fail(names.error());
  try {
    return merge(open_sources(folder, *names, end), asked, take);
  } catch (const std::system_error& cause) {
    return fail("the audit log cannot be read: {}", cause.what());
  }
}

} // namespace graph_os::audit
