#include "tools/graph-os/migrate/source.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstring>
#include <map>

#include "actors/storage/sqlite_reader.hpp"
#include "config/base/crypto.hpp"
#include "config/identity/local_principal.hpp"

namespace graph_os::migration {
namespace {

/// What a column is to hold. $1 is the local principal's key; $2 to $5 are the key, issuer, subject
/// and tenant of its heir; $6 is the fleet.
std::string expression_for(const std::string& table_name, const std::string& column) {
  static const std::map<std::string, std::string> special{
      {"approvals.issuer", "iif(owner = $1, $3, issuer)"},
      {"approvals.subject", "iif(owner = $1, $4, subject)"},
      // Consent to a call is bound to who made it, so it lapses. A checkpoint's lasts, and is bound
      // to its task.
      {"approvals.expires", "iif(owner = $1 AND expires - requested < 365 * 86400000, 0, expires)"},
      {"tasks.submitter",
       "iif(owner = $1, json_set(submitter, '$.issuer', $3, '$.subject', $4, '$.tenant_id', $5, "
       "'$.local', json('false')), submitter)"},
      {"tasks.fleet", "iif(ended IS NULL, $6, fleet)"},
      // An unfinished task waits for resume_task, and so never runs on the local identity's scopes.
      {"tasks.authority_until", "iif(ended IS NULL, 0, authority_until)"},
      {"result_usage.bytes", "sum(bytes)"},
  };
  if (const auto found = special.find(table_name + '.' + column); found != special.end())
    return found->second;
  return column == "owner" ? "iif(owner = $1, $2, owner)" : column;
}

/// Names go into SQL, and come from a file.
std::string checked_name(std::string_view name) {
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos)
    throw storage::failure{storage::failure::cause::other, "it has a table that is not ours"};
  return std::string{name};
}

} // namespace

void row_digest::add(std::span<const storage::parameter> row) {
  std::string cells;
  for (const auto& [value] : row) {
    if (const auto* number = std::get_if<int64_t>(&value))
      cells += std::to_string(*number);
    const auto* text = std::get_if<std::string_view>(&value);
    const auto* data = std::get_if<storage::blob>(&value);
    const std::string_view bytes = text ? *text : data ? data->bytes : "";
    cells.append(fmt::format(" {} {} ", value.index(), bytes.size())).append(bytes);
  }
  std::array<uint64_t, 4> hash{};
  std::memcpy(hash.data(), sha256({cells}).data(), sizeof hash);
  std::transform(sum.begin(), sum.end(), hash.begin(), sum.begin(), std::plus{});
  largest_row = std::max(largest_row, cells.size());
  ++rows;
}

std::vector<storage::parameter> table::values_of(const storage::cursor& row) const {
  std::vector<storage::parameter> values(types.size());
  for (int i = 0; i < std::ssize(types); ++i) {
    if (row.is_null(i))
      continue;
    if (types[i] == column_type::integer)
      values[i] = row.integer(i);
    else if (types[i] == column_type::text)
      values[i] = row.text(i);
    else
      values[i] = storage::blob{row.bytes(i)};
  }
  return values;
}

source::source(const std::filesystem::path& file, const handover& terms)
    : db_{storage::read_sqlite_file(file)}, terms_{terms} {
  // The text index is not copied, but made again.
  for (auto found = db_->query(
           "SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'store_version' AND "
           "name NOT GLOB 'node_text*' AND name NOT GLOB 'sqlite_*' ORDER BY rowid");
       found->next();)
    tables_.push_back(describe(checked_name(found->text(0))));
}

table source::describe(std::string name) {
  table made{std::move(name)};
  for (auto found = db_->query("SELECT name, type FROM pragma_table_info($1)", {made.name});
       found->next();) {
    made.columns.push_back(checked_name(found->text(0)));
    made.types.push_back(found->text(1) == "TEXT"    ? column_type::text
                         : found->text(1) == "BYTEA" ? column_type::bytes
                                                     : column_type::integer);
  }
  for (auto row = read(made); row->next();)
    made.contents.add(made.values_of(*row));
  return made;
}

storage::rows source::read(const table& which) {
  std::vector<std::string> wanted;
  wanted.reserve(which.columns.size());
  for (const auto& column : which.columns)
    wanted.push_back(expression_for(which.name, column));
  const auto& heir = terms_.heir;
  // The heir may have had results of their own.
  return db_->query(fmt::format("SELECT {} FROM {}{}", fmt::join(wanted, ", "), which.name,
                                which.name == "result_usage" ? " GROUP BY 1" : ""),
                    {config::local_principal().key, heir.who.key, heir.who.issuer, heir.who.subject,
                     heir.tenant_id, terms_.fleet});
}

size_t source::version() {
  auto found = db_->query("SELECT max(version) FROM store_version");
  found->next();
  return found->integer(0);
}

size_t source::rows() const {
  size_t count = 0;
  for (const auto& one : tables_)
    count += one.contents.rows;
  return count;
}

std::string source::digest() const {
  std::string all;
  for (const auto& one : tables_)
    all += fmt::format("{} {};", one.name, fmt::join(one.contents.sum, " "));
  return sha256_hex(all);
}

bool source::has_local_rows() {
  return std::ranges::any_of(tables_, [this](const table& one) {
    return std::ranges::contains(one.columns, "owner") &&
           db_->query(fmt::format("SELECT 1 FROM {} WHERE owner = $1", one.name),
                      {config::local_principal().key})
               ->next();
  });
}

} // namespace graph_os::migration
