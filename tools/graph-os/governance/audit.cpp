#include <algorithm>

#include "actors/audit/findings/findings.hpp"
#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/csv.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/audit/journal/reader.hpp"
#include "actors/audit/journal/verify.hpp"
#include "actors/audit/shipping/shipper.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/files.hpp"
#include "config/base/log.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/governance/governance.hpp"
#include "tools/graph-os/service/service.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os {
namespace {

using cli::exit_code;

constexpr size_t table_records = 50;
constexpr size_t most_explained = 20;
constexpr size_t shown_evidence = 3;

struct filter_option {
  std::string_view flag;
  std::string_view field;
  std::string_view help;
};

constexpr std::array<filter_option, 8> filter_options{{
    {"--since", "since", "From this time: 2026-07-28, 2026-07-28T09:30:00Z, or an age such as 2h"},
    {"--until", "until", "Up to, and not including, this time"},
    {"--subject", "subject", "Of this subject or user name"},
    {"--tool", "tool", "Of this tool; may be a glob"},
    {"--server", "server", "Of this child"},
    {"--outcome", "outcome", "With this outcome, or of this event"},
    {"--task", "task_id", "Of this task"},
    {"--call", "call_id", "Of this call"},
}};

audit::filter read_filter(const cli::arguments& given) {
  audit::filter wanted;
  for (const auto& one : filter_options)
    cli::or_stop(audit::set_filter(wanted, one.field, given.get(std::string{one.flag}),
                                   std::chrono::system_clock::now()),
                 exit_code::wrong_usage);
  return wanted;
}

const cli::option local_flag{"--local", "Read this state folder's files, not the shared engine",
                             cli::option::takes::nothing};

bool reads_folder(const cli::arguments& given, const config::settings& values) {
  return given.has(local_flag.name) || values.graph_service_endpoints.empty();
}

std::unique_ptr<const audit::log_source> chosen_log(const cli::arguments& given,
                                                    const config::settings& values) {
  if (reads_folder(given, values))
    return std::make_unique<audit::folder_log>(audit::folder_of(values));
  return std::make_unique<audit::archive>(
      cli::or_stop(open_engine(values), exit_code::wrong_usage));
}

std::vector<std::string> record_row(std::string_view record) {
  const wire::object fields{record};
  auto text = [&](std::string_view name, std::string_view otherwise = "") {
    auto value = audit::field_text(name, fields[name]);
    return value.empty() ? audit::field_text(otherwise, fields[otherwise]) : value;
  };
  auto count = text("count");
  return {text("time"),
          shortened(text("username", "subject"), 40),
          shortened(text("tool"), 48),
          text("event", "outcome") + (count.empty() ? "" : " ×" + count),
          text("confirmation") == "not_required" ? "" : text("confirmation"),
          text("duration_ms"),
          shortened(text("arguments", "detail"), 200)};
}

exit_code list_records(const cli::arguments& given) {
  bool as_csv = given.has("--csv");
  bool as_table = !as_csv && !given.has("--json");
  if (as_csv && given.has("--json"))
    throw cli::stop{exit_code::wrong_usage, "choose one of --json and --csv"};
  audit::query asked{read_filter(given), given.get("--cursor")};
  auto limit = given.number("--limit", as_table ? table_records : 0);
  auto source = chosen_log(given, cli::load_settings());
  std::vector<std::string> records;
  size_t listed = 0;
  if (as_csv)
    fmt::print("{}", audit::csv_header());
  auto cursor = cli::or_stop(audit::read_records(*source, asked, [&](std::string_view record) {
    if (as_table)
      records.emplace_back(record);
    else if (as_csv)
      fmt::print("{}", audit::csv_row(record));
    else
      cli::print_json(record);
    return ++listed != limit;
  }));
  if (as_table)
    print_records(records);
  std::fflush(stdout);
  if (!cursor.empty())
    fmt::print(stderr, "For older records add --cursor {}, or --limit 0 for all.\n", cursor);
  return exit_code::fine;
}

audit::verify_options read_verify_options(const cli::arguments& given,
                                          const config::settings& values) {
  audit::verify_options options{.accept_unkeyed = given.has("--accept-unkeyed")};
  const config::secrets secrets{values, make_fetcher()};
  auto add_key = [&](std::string_view source, const std::string& reference) {
    auto key = audit::resolve_key(reference, secrets);
    if (!key)
      throw cli::stop{exit_code::wrong_usage, fmt::format("{}: {}", source, key.error().message)};
    if (!key->empty())
      options.keys.push_back(std::move(*key));
  };
  add_key("AUDIT_KEY_REF", values.audit_key_ref);
  for (const auto& reference : given.all("--key"))
    add_key("--key", reference);
  if (given.has("--against")) {
    auto heads = read_file(given.get("--against")).and_then(audit::parse_heads);
    if (!heads)
      throw cli::stop{exit_code::wrong_usage, "--against: " + heads.error().message};
    options.earlier = std::move(*heads);
  }
  return options;
}

void print_verdict(const std::vector<audit::chain_report>& reports) {
  uint64_t records = 0;
  size_t faults = 0;
  std::string latest_cutoff;
  for (const auto& [head, count, keyed, torn, fault, cutoff] : reports) {
    latest_cutoff = std::max(latest_cutoff, cutoff);
    records += count;
    faults += fault ? 1 : 0;
    if (fault) {
      auto place =
          fault->file.empty() ? head.chain : fmt::format("{}, line {}", fault->file, fault->line);
      std::string_view hint = fault->kind == "unkeyed" ? " (see --accept-unkeyed)" : "";
      fmt::print("{}\n", printable(fmt::format("{}: {}{}", place, fault->message, hint)));
    } else if (torn) {
      fmt::print("{}: ends in part of a line, as a crash leaves it\n", printable(head.chain));
    }
  }
  if (!latest_cutoff.empty())
    fmt::print("A retention record lets records before {} be missing.\n", printable(latest_cutoff));
  if (faults > 0)
    fmt::print("FAILED: {} of {} chains do not verify.\n", faults, reports.size());
  else
    fmt::print("OK: {} records in {} chains, {} of them keyed.\n", records, reports.size(),
               std::ranges::count_if(reports, &audit::chain_report::keyed));
}

exit_code verify_chains(const cli::arguments& given) {
  auto values = cli::load_settings();
  auto folder = audit::folder_of(values);
  auto reports =
      cli::or_stop(audit::verify(*chosen_log(given, values), read_verify_options(given, values)));
  if (reports.empty() && !reads_folder(given, values))
    throw cli::stop{exit_code::failed, "there is no audit log in the shared engine"};
  if (std::error_code ignored; reports.empty() && !is_directory(folder, ignored))
    throw cli::stop{exit_code::failed, "there is no audit log in " + printable(folder.string())};
  if (given.has("--json"))
    cli::print_json(audit::to_json(reports));
  else
    print_verdict(reports);
  bool broken = std::ranges::any_of(reports, [](const auto& one) { return one.fault.has_value(); });
  return broken ? exit_code::failed : exit_code::fine;
}

/// The findings stand without a model, so its failure is only a warning.
void add_explanations(std::vector<audit::finding>& found, const config::settings& values) {
  if (values.findings_llm_url.empty())
    return;
  const config::secrets secrets{values, make_fetcher()};
  for (size_t i = 0; i < std::min(found.size(), most_explained); ++i)
    if (auto explained = audit::explain(found[i], values, secrets); !explained)
      return log::warning("FINDINGS_LLM_URL gave no explanation: {}", explained.error().message);
}

void print_finding(const audit::finding& one) {
  fmt::print("{}\n", printable(fmt::format("{}  {}: {}", one.to, one.kind, one.summary)));
  if (!one.explanation.empty())
    fmt::print("  {}\n", printable(fmt::format("A model's explanation ({}), which may be wrong: {}",
                                               one.model, one.explanation)));
  cli::table rows;
  for (size_t i = 0; i < std::min(one.evidence.size(), shown_evidence); ++i)
    (rows.emplace_back(record_row(one.evidence[i])))[0].insert(0, "    ");
  cli::print_table(rows);
  if (one.count() > rows.size())
    fmt::print("    ({} in all, since {})\n", one.count(), printable(one.from));
  fmt::print("\n");
}

exit_code list_findings(const cli::arguments& given) {
  auto since =
      read_filter(given).since.value_or(std::chrono::system_clock::now() - std::chrono::weeks{1});
  auto values = cli::load_settings();
  auto report = cli::or_stop(audit::find_findings(*chosen_log(given, values), {since}));
  add_explanations(report.found, values);
  if (!report.complete)
    log::warning("only the newest {} findings are shown; narrow --since", report.found.size());
  if (given.has("--json")) {
    std::vector<std::string> objects(report.found.size());
    std::ranges::transform(report.found, objects.begin(), &audit::finding::to_json);
    cli::print_json(wire::array_of(objects));
  } else if (report.found.empty()) {
    fmt::print("No findings since {}.\n", to_rfc3339(since));
  } else {
    std::ranges::for_each(report.found, print_finding);
  }
  return exit_code::fine;
}

exit_code ship_folder(const cli::arguments&) {
  auto values = cli::load_settings();
  if (values.graph_service_endpoints.empty())
    throw cli::stop{exit_code::wrong_usage,
                    "GRAPH_SERVICE_ENDPOINTS is not set, so there is nowhere to ship to"};
  audit::shipper shipper{audit::folder_of(values),
                         cli::or_stop(open_engine(values), exit_code::wrong_usage)};
  cli::or_stop(shipper.ship_all(instant::max()));
  fmt::print(
      "The shared engine has this state folder's audit files, but for those that a running "
      "process has open.\n");
  return exit_code::fine;
}

} // namespace

void print_records(const std::vector<std::string>& records) {
  cli::table rows{{"TIME", "WHO", "TOOL", "OUTCOME", "CONSENT", "MS", "ARGUMENTS"}};
  for (const auto& record : records)
    rows.push_back(record_row(record));
  if (records.empty())
    fmt::print("No audit record matches.\n");
  else
    cli::print_table(rows);
}

cli::command audit_command() {
  using takes = cli::option::takes;
  cli::command list{"list",
                    "List audit records, newest first",
                    {{"--json", "Print JSON lines", takes::nothing},
                     {"--csv", "Print CSV that is safe to open in a spreadsheet", takes::nothing},
                     {"--limit", "At most this many; 0 is all (default: 50 in a table, else all)"},
                     {"--cursor", "Go on where an earlier listing stopped"},
                     local_flag},
                    list_records};
  for (const auto& one : filter_options)
    list.options.push_back({std::string{one.flag}, std::string{one.help}});
  cli::command verify{
      "verify",
      "Check the hash chains, and name the first record of each that is wrong",
      {cli::json_flag,
       local_flag,
       {"--against", "An earlier `verify --json`, whose records must all still be there"},
       {"--key", "References to earlier values of AUDIT_KEY_REF", takes::many},
       {"--accept-unkeyed", "Pass chains from before AUDIT_KEY_REF was set", takes::nothing}},
      verify_chains};
  cli::command findings{
      "findings",
      "Point out what in the audit log deserves a look",
      {cli::json_flag, local_flag, {"--since", "From this time or age (default: 7d)"}},
      list_findings};
  cli::command ship{"ship",
                    "Send what ended processes left in the state folder to the shared engine",
                    {},
                    ship_folder};
  return {"audit", "Read and check the audit log", {}, {}, {list, verify, findings, ship}};
}

} // namespace graph_os
