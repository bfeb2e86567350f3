#include "actors/graph/store/schema.hpp"

#include "actors/graph/store/text_index.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::graph {
namespace {

/// `labels` and `properties` are JSON. The two tables after `edges` are indexes of `nodes`.
constexpr std::string_view first_tables = R"(
CREATE TABLE nodes (key {key} PRIMARY KEY, id TEXT NOT NULL UNIQUE,
                    labels TEXT NOT NULL, properties TEXT NOT NULL);
CREATE TABLE edges (key {key} PRIMARY KEY, source BIGINT NOT NULL, target BIGINT NOT NULL,
                    type TEXT NOT NULL, properties TEXT NOT NULL);
CREATE INDEX edges_out ON edges (source, type, target{then_key});
CREATE INDEX edges_in ON edges (target, type, source{then_key});
CREATE INDEX edges_of_type ON edges (type{then_key});
CREATE TABLE node_labels (label TEXT NOT NULL, node BIGINT NOT NULL,
                          PRIMARY KEY (label, node)) {clustered};
CREATE TABLE node_values (entry BYTEA NOT NULL, node BIGINT NOT NULL,
                          PRIMARY KEY (entry, node)) {clustered};
CREATE TABLE ingests (key {key} PRIMARY KEY, name TEXT NOT NULL UNIQUE,
                      digest TEXT NOT NULL, answer TEXT NOT NULL);
)";

} // namespace

std::string graph_name(const caller& who) {
  if (who.tenant_id.empty())
    return "graph_" + who.who.key;
  // Two issuers may well use the same name for different tenants.
  const std::string digest = sha256({sha256({who.who.issuer}), who.tenant_id});
  return "graph_tenant_" + to_hex(digest.substr(0, 16));
}

storage::store graph_store(std::string name, storage::dialect spoken) {
  const bool embedded = spoken == storage::dialect::sqlite;
  std::string tables = fmt::format(first_tables, fmt::arg("key", embedded ? "INTEGER" : "BIGINT"),
                                   fmt::arg("clustered", embedded ? "WITHOUT ROWID" : ""),
                                   // Each index of SQLite ends in the key by itself.
                                   fmt::arg("then_key", embedded ? "" : ", key"));
  tables += text_index::tables(spoken);
  return {.name = std::move(name), .migrations = {std::move(tables)}, .cache_kib = 8 << 10};
}

} // namespace graph_os::graph
