#include "actors/audit/journal/verify.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/protocol/wire.hpp"

namespace graph_os::audit {
namespace {

/// Calls `take` for each line, and leaves in `rest` what follows the last line break.
template <class F>
expected<void> for_each_line(const log_source& log, const journal_file& file, std::string& rest,
                             F take) try {
  constexpr size_t block = 1 << 20;
  rest.clear();
  // An empty file is read too, so that one that cannot be is found.
  for (size_t offset = 0; offset == 0 || offset < file.bytes; offset += block) {
    auto size = std::min(block, file.bytes - offset);
    auto bytes = log.read(file.name, offset, size);
    rest += bytes;
    std::string_view text = rest;
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      take(text.substr(0, end));
      text.remove_prefix(end + 1);
    }
    if (text.size() > longest_line)
      take(std::exchange(text, {}));
    rest.erase(0, rest.size() - text.size());
    if (bytes.size() < size)
      return fail("part of its file is gone");
  }
  return {};
} catch (const std::system_error& cause) {
  return fail(error{cause.code().message()});
}

/// Follows one chain through its files.
class chain_check {
public:
  chain_check(std::string_view chain, const verify_options& options) : options_{options} {
    report_.head.chain = chain;
    for (const auto& head : options.earlier)
      if (head.chain == chain && head.seq > 0)
        earlier_ = &head;
  }

  void read(const log_source& log, const journal_file& file, std::string& buffer) {
    // Only the very end of a chain may be torn.
    if (std::exchange(report_.torn, false))
      reject("changed", "is cut short");
    file_ = file;
    line_ = 0;
    auto whole = for_each_line(log, file, buffer, [this](std::string_view line) { take(line); });
    if (!whole)
      return reject("unverifiable", "cannot be read: " + whole.error().message);
    if (split_line(buffer))
      take(buffer);
    else if ((report_.torn = !buffer.empty()))
      ++line_;
  }

  const std::string& retained_since() const { return report_.retention_cutoff; }

  chain_report finish(std::string_view retained_since) {
    auto& head = report_.head;
    if (missing_start_ && last_missing_time_ >= retained_since)
      report_.fault = missing_start_;
    if (!report_.fault && earlier_ && earlier_->seq > head.seq && earlier_->time >= retained_since)
      report_.fault =
          chain_fault{"removed", head.seq + 1, file_.name, file_.name.empty() ? 0 : line_ + 1,
                      fmt::format("records {} to {}, which the earlier check saw, were removed",
                                  head.seq + 1, earlier_->seq)};
    return std::move(report_);
  }

private:
  void reject(std::string_view kind, std::string_view what) {
    auto seq = report_.head.seq + 1;
    if (!report_.fault)
      report_.fault =
          chain_fault{kind, seq, file_.name, line_, fmt::format("record {} {}", seq, what)};
  }

  void take(std::string_view text) {
    ++line_;
    auto line = split_line(text);
    if (report_.fault)
      return look_for_missing(line);
    if (!text.empty() && text.find_first_not_of('\0') == std::string_view::npos)
      return reject("removed", "was removed: there is a hole in its place");
    if (!line)
      return reject("changed", "was changed: the line is no record");
    if (!linker_ && !begin(text, line->seq))
      return;
    auto& head = report_.head;
    if (line->seq != head.seq + 1)
      return reject_out_of_turn(*line);
    if (linker_->link(head.hash, line->body) != line->hash)
      return reject("changed", "was changed: it does not match its hash");
    if (earlier_ && earlier_->seq == line->seq && earlier_->hash != line->hash)
      return reject("changed", "or one before it was rewritten since the earlier check");
    if (time_of(text) < file_.oldest || time_of(text) > file_.newest)
      return reject("changed", "is hidden from listings: the times of its file were changed");
    head.seq = line->seq;
    head.hash = line->hash;
    head.time = time_of(text);
    ++report_.records;
    if (text.substr(time_lead.size() + time_size).starts_with(R"(","event":"retention")"))
      report_.retention_cutoff =
          std::max(report_.retention_cutoff, wire::to_string(wire::object{text}["before"]));
  }

  /// The first record of each file says what the chain is, and where it stood.
  bool begin(std::string_view text, uint64_t seq) {
    const wire::object first{text};
    linker_.emplace("");
    if (first["chain"].empty())
      return true;
    if (seq > 1 && !first["prev"].empty()) {
      missing_start_ = chain_fault{
          "removed", 1, file_.name, line_,
          fmt::format("records 1 to {} were removed, and no retention record covers them",
                      seq - 1)};
      last_missing_time_ = wire::to_string(first["prev_time"]);
      report_.head.seq = seq - 1;
      report_.head.hash = wire::to_string(first["prev"]);
    }
    if (!wire::equals(first["chain"], report_.head.chain))
      reject("changed", "belongs to another chain: its file was renamed or copied");
    else if (wire::to_integer(first["v"]) > format_version)
      reject("unverifiable", "was written by a newer release of graph-os");
    else
      choose_key(wire::to_string(first["key_id"]));
    return !report_.fault;
  }

  void choose_key(const std::string& key_id) {
    report_.keyed = !key_id.empty();
    if (!report_.keyed && !options_.keys.empty() && !options_.accept_unkeyed)
      reject("unkeyed",
             "is not keyed: it was written without AUDIT_KEY_REF, or by someone who "
             "lacks the key");
    for (auto key = options_.keys.begin(); linker_->key_id() != key_id; linker_.emplace(*key++))
      if (key == options_.keys.end())
        return reject("unverifiable", "needs a key that was not given");
  }

  void reject_out_of_turn(const sealed_line& line) {
    const auto& head = report_.head;
    auto renumbered =
        fmt::format("{}{}", line.body.substr(0, line.body.rfind(':') + 1), head.seq + 1);
    if (linker_->link(head.hash, renumbered) == line.hash)
      return reject("changed", "was changed: it has another number");
    if (line.body.find(fmt::format("{}{}{}", seq_lead, head.seq + 1, hash_lead)) != line.body.npos)
      return reject("changed", "was changed: its line break is gone");
    if (line.seq <= head.seq)
      return reject("inserted",
                    fmt::format("should be here, but a record {} was inserted", line.seq));
    reject("removed", fmt::format("was removed: record {} stands in its place", line.seq));
  }

  /// A record that turns up later was moved, not removed.
  void look_for_missing(const std::optional<sealed_line>& line) {
    auto& fault = *report_.fault;
    if (!line || line->seq != fault.seq || fault.kind != "removed")
      return;
    fault.kind = "reordered";
    fault.message = fmt::format("record {} was reordered: it is now at line {}{}", fault.seq, line_,
                                file_.name == fault.file ? "" : " of " + file_.name);
  }

  const verify_options& options_;
  const chain_head* earlier_ = nullptr;
  chain_report report_;
  std::optional<linker> linker_;
  journal_file file_;
  size_t line_ = 0;

  /// Set when the chain's first files are gone; whether that is a fault is known only at the end.
  std::optional<chain_fault> missing_start_;
  std::string last_missing_time_;
};

std::string to_json(const chain_report& report) {
  wire::writer out;
  out.text("chain", report.head.chain).flag("ok", !report.fault).flag("keyed", report.keyed);
  out.number("records", static_cast<int64_t>(report.records)).flag("torn_end", report.torn);
  out.number("seq", static_cast<int64_t>(report.head.seq)).text("hash", report.head.hash);
  out.text("time", report.head.time);
  if (!report.retention_cutoff.empty())
    out.text("retention_cutoff", report.retention_cutoff);
  if (const auto& fault = report.fault)
    out.raw("fault", wire::writer{}
                         .text("kind", fault->kind)
                         .number("seq", static_cast<int64_t>(fault->seq))
                         .text("file", fault->file)
                         .number("line", static_cast<int64_t>(fault->line))
                         .text("message", fault->message)
                         .finish());
  return out.finish();
}

} // namespace

expected<std::vector<chain_report>> verify(const log_source& log,
                                           const verify_options& options) try {
  const auto files = log.files();
  std::map<std::string_view, chain_check> checks;
  for (const auto& head : options.earlier)
    checks.try_emplace(head.chain, head.chain, options);
  std::string buffer;
  std::string retained_since;
  for (const auto& file : files) {
    auto chain = chain_of(file.name);
    auto& check = checks.try_emplace(chain, chain, options).first->second;
    check.read(log, file, buffer);
    retained_since = std::max(retained_since, check.retained_since());
  }
  std::vector<chain_report> reports;
  reports.reserve(checks.size());
  for (auto& [chain, check] : checks)
    reports.push_back(check.finish(retained_since));
  return reports;
} catch (const std::runtime_error& cause) {
  return fail("the audit log cannot be read: {}", cause.what());
}

std::string to_json(const std::vector<chain_report>& reports) {
  std::vector<std::string> chains;
  int64_t records = 0;
  for (const auto& report : reports) {
    chains.push_back(to_json(report));
    records += static_cast<int64_t>(report.records);
  }
  return wire::writer{}
      .flag("ok", std::ranges::none_of(reports, [](auto& one) { return one.fault.has_value(); }))
      .number("records", records)
      .raw("chains", wire::array_of(chains))
      .finish();
}

expected<std::vector<chain_head>> parse_heads(std::string text) {
  text.erase(0, text.find('{'));
  if (wire::check(text, wire::duplicate_keys::refuse) ||
      !wire::is_array(wire::object{text}["chains"]))
    return fail("it is not what `graph-os audit verify --json` printed");
  std::vector<chain_head> heads;
  for (auto element : wire::elements(wire::object{text}["chains"])) {
    wire::object one{element};
    heads.push_back({wire::to_string(one["chain"]),
                     static_cast<uint64_t>(wire::to_integer(one["seq"]).value_or(0)),
                     wire::to_string(one["hash"]), wire::to_string(one["time"])});
  }
  return heads;
}

} // namespace graph_os::audit
