#include <algorithm>

#include "actors/audit/findings/findings.hpp"
#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/csv.hpp"

#include "actors/audit/journal/reader.hpp"
#include "actors/audit/journal/verify.hpp"
#include "transports/http/console/activity.hpp"
#include "transports/http/console/api.hpp"

namespace graph_os::console {
namespace {

// How much of the log one request reads, so that a page opens as fast on a long log as on a short.
constexpr size_t listing_bytes = 32 << 20;
constexpr size_t activity_bytes = 8 << 20;
constexpr size_t findings_bytes = 32 << 20;
constexpr size_t export_bytes = 4 << 20;

/// A parameter that is a whole number; -1 when it is something else.
int64_t count_in(const http::request& asked, std::string_view name, int64_t if_absent) {
  auto typed = asked.http->parameter(name);
  return typed.empty() ? if_absent : wire::to_integer(typed).value_or(-1);
}

class audit_desk {
public:
  explicit audit_desk(const sources& from) : from_{from} {}

  reply list(const http::request& asked) const {
    auto wanted = count_in(asked, "limit", 50);
    if (wanted < 1)
      return trouble(400, "limit must be a whole number, 1 or more");
    std::vector<std::string> records;
    auto cursor = read(asked, listing_bytes, [&](std::string_view record) {
      records.emplace_back(record);
      return std::ssize(records) < std::min<int64_t>(wanted, 1000);
    });
    return cursor.transform([&](const std::string& next) {
      return wire::writer{}
          .raw("records", wire::array_of(records))
          .raw("next_cursor", next.empty() ? "null" : wire::quote(next))
          .finish();
    });
  }

  /// One part of an export; a header gives the cursor of the next.
  reply export_part(const http::request& asked, bool as_csv) const {
    std::string text = as_csv && asked.http->parameter("cursor").empty() ? audit::csv_header() : "";
    auto cursor = read(asked, listing_bytes, [&](std::string_view record) {
      text += as_csv ? audit::csv_row(record) : fmt::format("{}\n", record);
      return text.size() < export_bytes;
    });
    return cursor.transform([&](const std::string& next) {
      if (!next.empty())
        asked.http->add_header("X-Next-Cursor", next);
      return std::move(text);
    });
  }

  /// Where the span holds more than is read, the answer covers its newest part.
  reply chart(const http::request& asked) const {
    activity seen;
    auto cursor = read(asked, activity_bytes, [&](std::string_view record) {
      seen.add(record);
      return true;
    });
    return cursor.transform([&](const std::string& unread) {
      auto now = from_.system.wall_time();
      auto to = std::min(now, audit::parse_time(asked.http->parameter("until"), now).value_or(now));
      auto since = audit::parse_time(asked.http->parameter("since"), now);
      auto from = since && unread.empty() ? *since : seen.oldest().value_or(to);
      auto text = seen.to_json(std::min(from, to - std::chrono::seconds{1}), to);
      return wire::with_member(wire::object{text}, "complete", unread.empty() ? "true" : "false");
    });
  }

  /// With `up_to`, a log of more bytes than that is left unchecked.
  reply verify(const http::request& asked) const {
    auto most = count_in(asked, "up_to", INT64_MAX);
    if (most < 0)
      return trouble(400, "up_to must be a number of bytes");
    auto log = from_.open_audit_log();
    if (auto bytes = log_bytes(*log); bytes > most)
      return wire::writer{}.flag("skipped", true).number("bytes", bytes).finish();
    auto key = audit::resolve_key(from_.settings.audit_key_ref, *from_.secrets);
    if (!key)
      return trouble(503, "AUDIT_KEY_REF: " + key.error().message);
    audit::verify_options options;
    if (!key->empty())
      options.keys.push_back(*key);
    auto reports = audit::verify(*log, options);
    return reports ? reply{audit::to_json(*reports)} : trouble(500, reports.error().message);
  }

  reply findings(const http::request& asked) const {
    auto now = from_.system.wall_time();
    auto typed = asked.http->parameter("since");
    auto since = audit::parse_time(typed.empty() ? "7d" : typed, now);
    if (!since)
      return trouble(400, "since must be a date, an RFC 3339 time or an age such as 2h");
    auto report = audit::find_findings(*from_.open_audit_log(), {*since, findings_bytes});
    if (!report)
      return trouble(500, report.error().message);
    std::vector<std::string> found(report->found.size());
    std::ranges::transform(report->found, found.begin(), &audit::finding::to_json);
    return wire::writer{}
        .raw("findings", wire::array_of(found))
        .flag("complete", report->complete)
        .finish();
  }

private:
  /// Gives the cursor. Without the scope `audit`, a caller reads its own records alone.
  reply read(const http::request& asked, size_t most_bytes,
             const std::function<bool(std::string_view)>& take) const {
    audit::query query{.cursor = asked.http->parameter("cursor"), .most_bytes = most_bytes};
    for (const auto* name :
         {"since", "until", "subject", "tool", "server", "outcome", "task_id", "call_id"})
      if (auto set = audit::set_filter(query.wanted, name, asked.http->parameter(name),
                                       from_.system.wall_time());
          !set)
        return trouble(400, set.error().message);
    if (!asked.caller->scopes.has(scope::audit)) {
      if (!asked.caller->scopes.has(scope::read))
        return trouble(403, "this needs a token with the scope read or audit");
      query.wanted.owner = asked.caller->who;
    }
    auto cursor = audit::read_records(*from_.open_audit_log(), query, take);
    return cursor ? reply{*cursor}
                  : trouble(query.cursor.empty() ? 500 : 400, cursor.error().message);
  }

  /// 0 for a log that cannot be read, whose check then says why.
  static int64_t log_bytes(const audit::log_source& log) try {
    int64_t bytes = 0;
    for (const auto& file : log.files())
      bytes += static_cast<int64_t>(file.bytes);
    return bytes;
  } catch (const std::runtime_error&) {
    return 0;
  }

  sources from_;
};

} // namespace

http::route_list audit_routes(const sources& from) {
  auto desk = std::make_shared<const audit_desk>(from);
  auto by = [desk](auto member, auto... more) -> lane::work {
    return [=](const http::request& asked, std::string_view) {
      return (*desk.*member)(asked, more...);
    };
  };
  lane reads{from.system, 8};
  lane whole_log{from.system, 2};
  return {
      reads.route("GET", "/api/admin/audit", {}, by(&audit_desk::list)),
      reads.route("GET", "/api/admin/audit/activity", {}, by(&audit_desk::chart)),
      reads.route("GET", "/api/admin/audit/export.csv", {}, by(&audit_desk::export_part, true),
                  "text/csv; charset=utf-8"),
      reads.route("GET", "/api/admin/audit/export.jsonl", {}, by(&audit_desk::export_part, false),
                  "application/jsonl"),
      reads.route("GET", "/api/admin/audit/findings", {scope::audit}, by(&audit_desk::findings)),
      whole_log.route("GET", "/api/admin/audit/verify", {scope::audit}, by(&audit_desk::verify))};
}

} // namespace graph_os::console
