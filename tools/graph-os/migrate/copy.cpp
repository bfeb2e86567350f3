#include "tools/graph-os/migrate/copy.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "actors/graph/operations/operations.hpp"
#include "actors/storage/pipeline.hpp"

namespace graph_os::migration {
namespace {

constexpr size_t read_back_bytes = 4 << 20;
constexpr size_t nodes_per_flush = 1000;

/// `copied_from` outlasts the changes that a service makes to the copy, so that a later run neither
/// refuses it nor brings back an approval that has been used.
standing standing_of(const source& from, storage::connection& to) {
  to.script("CREATE TABLE IF NOT EXISTS copied_from (digest TEXT PRIMARY KEY)");
  if (to.query("SELECT 1 FROM copied_from WHERE digest = $1", {from.digest()})->next())
    return standing::copied;
  const bool has_rows = std::ranges::any_of(from.tables(), [&](const table& one) {
    return to.query(fmt::format("SELECT 1 FROM {} LIMIT 1", one.name))->next();
  });
  return has_rows ? standing::occupied : standing::empty;
}

void index_text(source& from, storage::connection& to) {
  const graph::limits unlimited{std::chrono::years{1}, SIZE_MAX / 2};
  graph::transact(from.db(), storage::access::read, unlimited, [&](graph::transaction& nodes) {
    graph::text_index index{to};
    size_t count = 0;
    nodes.scan({}, [&](graph::node_key key) {
      index.update(key, nullptr, nodes.read(key).get());
      if (++count % nodes_per_flush == 0)
        index.flush();
      return true;
    });
    index.flush();
  });
}

void copy_rows(source& from, const table& which, storage::connection& to) {
  std::string values = "$1";
  for (size_t i = 2; i <= which.columns.size(); ++i)
    values += fmt::format(", ${}", i);
  const auto insert = fmt::format("INSERT INTO {} ({}) VALUES ({})", which.name,
                                  fmt::join(which.columns, ", "), values);
  for (auto row = from.read(which); row->next();)
    storage::send(to, insert, which.values_of(*row));
}

/// With a cursor of its own, since only here is it known how large the rows are.
row_digest read_back(const table& which, storage::connection& to) {
  const size_t count = read_back_bytes / (which.contents.largest_row + 256) + 1;
  to.script(fmt::format("DECLARE all_{0} NO SCROLL CURSOR FOR SELECT {1} FROM {0}", which.name,
                        fmt::join(which.columns, ", ")));
  row_digest found;
  for (size_t due = 0; found.rows == due; due += count)
    for (auto row = to.query(fmt::format("FETCH {} FROM all_{}", count, which.name)); row->next();)
      found.add(which.values_of(*row));
  return found;
}

} // namespace

standing compare(source& from, storage::connection& to) {
  const storage::transaction undone{to, storage::access::write};
  return standing_of(from, to);
}

standing copy(source& from, storage::connection& to) {
  storage::transaction whole{to, storage::access::write};
  // A person is watching, and can stop it.
  to.interrupt_when([] { return false; });
  if (const auto before = standing_of(from, to); before != standing::empty)
    return before;
  if (std::ranges::contains(from.tables(), "nodes", &table::name))
    index_text(from, to);
  for (const table& one : from.tables()) {
    copy_rows(from, one, to);
    if (read_back(one, to) != one.contents)
      throw storage::failure{
          storage::failure::cause::other,
          fmt::format("the copy of the table {} differs from its source, and was not kept",
                      one.name)};
  }
  to.execute("INSERT INTO copied_from VALUES ($1)", {from.digest()});
  whole.commit();
  return standing::empty;
}

} // namespace graph_os::migration
