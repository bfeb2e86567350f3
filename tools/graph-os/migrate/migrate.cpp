#include "tools/graph-os/migrate/migrate.hpp"

#include <algorithm>
#include <set>

#include "actors/approvals/ledger.hpp"
#include "actors/catalog/embedder.hpp"
#include "actors/catalog/pins/pins.hpp"
#include "actors/graph/store/schema.hpp"
#include "actors/results/paging/shelf.hpp"
#include "actors/storage/postgresql/configured.hpp"
#include "actors/tasks/task_store.hpp"
#include "config/base/text.hpp"
#include "config/identity/local_principal.hpp"
#include "config/identity/process_identity.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/migrate/copy.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os {
namespace {

using cli::exit_code;

struct store_file {
  std::filesystem::path file;
  storage::store target;

  /// Whether it is the graph of the local principal.
  bool local = false;
};

/// What `--only` calls a store.
std::string kind_of(const storage::store& one) {
  return one.name.substr(0, one.name.find('_'));
}

/// Tasks come last, so that none is there without its results.
std::vector<store_file> stores_in(const std::filesystem::path& folder, const caller& heir) {
  std::error_code unreadable;
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder, unreadable})
    if (entry.path().extension() == ".db")
      files.insert(entry.path());
  std::vector<store_file> found;
  for (const auto& file : files) {
    const std::string name = file.stem();
    const bool local = name == graph::graph_name({.who = config::local_principal()});
    if (name.starts_with("graph_"))
      found.push_back(
          {file,
           graph::graph_store(local ? graph::graph_name(heir) : name, storage::dialect::postgresql),
           local});
  }
  for (const auto& one :
       {pin_store::schema(), cataloguing::embedder::schema(), results::shelf::schema(),
        approvals::ledger::schema(), tasks::task_store::schema()})
    if (auto file = folder / (one.name + ".db"); files.contains(file))
      found.push_back({file, one});
  return found;
}

void keep_only(const std::vector<std::string>& kinds, std::vector<store_file>& stores) {
  for (const auto& kind : kinds)
    if (std::ranges::none_of(stores, [&](const auto& one) { return kind_of(one.target) == kind; }))
      throw cli::stop{exit_code::wrong_usage,
                      fmt::format("--only: the state folder has no store \"{}\"", printable(kind))};
  if (!kinds.empty())
    std::erase_if(stores, [&](const auto& one) {
      return !std::ranges::contains(kinds, kind_of(one.target));
    });
}

void refuse_if_occupied(migration::standing found, const store_file& one) {
  if (found == migration::standing::occupied)
    throw std::runtime_error{fmt::format(
        "the schema graph_os_{} holds other data, and nothing is merged or overwritten. Use an "
        "empty database, or leave this store out with --only",
        one.target.name)};
}

class migrator {
public:
  migrator(storage::engine_ptr engine, migration::handover terms)
      : engine_{std::move(engine)}, terms_{std::move(terms)} {}

  /// Refuses what `copy` could not finish, and says whether there is anything to copy.
  bool check(store_file& one) {
    migration::source from{one.file, terms_};
    if (from.rows() == 0)
      return false;
    if (from.version() > one.target.migrations.size())
      throw std::runtime_error{"a newer release wrote it; run that one"};
    // The migrations that it lacks run when the copy is first opened.
    one.target.migrations.resize(from.version());
    if (terms_.heir.who.subject.empty() && (one.local || from.has_local_rows()))
      throw cli::stop{
          exit_code::wrong_usage,
          "the state folder holds data of the local identity, which does not exist on a "
          "shared engine: say who is to own it, with --local-as SUBJECT"};
    if (!targets_.insert(one.target.name).second)
      throw std::runtime_error{
          "the owner that --local-as names has a graph here too, and graphs are not merged. Name "
          "another, or join the two with `graph-os graph export` and `import`"};
    if (engine_->has_store(one.target.name))
      refuse_if_occupied(migration::compare(from, *engine_->open(one.target)), one);
    return true;
  }

  json copy(const store_file& one) {
    migration::source from{one.file, terms_};
    const auto before = migration::copy(from, *engine_->open(one.target));
    refuse_if_occupied(before, one);
    return {{"store", one.target.name},
            {"rows", from.rows()},
            {"outcome", before == migration::standing::empty ? "copied" : "already copied"}};
  }

private:
  storage::engine_ptr engine_;
  migration::handover terms_;
  std::set<std::string> targets_;
};

/// Names the file in whatever goes wrong with it.
template <class F>
auto working_on(const store_file& one, F work) {
  try {
    return work();
  } catch (const cli::stop&) {
    throw;
  } catch (const std::runtime_error& cause) {
    throw cli::stop{exit_code::failed,
                    fmt::format("{}: {}", printable(one.file.filename().string()), cause.what())};
  }
}

storage::engine_ptr target_engine(const config::settings& settings) {
  if (settings.graph_service_endpoints.empty())
    throw cli::stop{exit_code::wrong_usage,
                    "GRAPH_SERVICE_ENDPOINTS is not set; it names the PostgreSQL to copy into"};
  const auto secrets = std::make_shared<const config::secrets>(settings, make_fetcher());
  cli::or_stop(config::start_identity(settings, secrets, timestamp::clock::now()),
               exit_code::wrong_usage);
  return cli::or_stop(storage::postgresql_engine(settings, secrets), exit_code::wrong_usage);
}

exit_code migrate(const cli::arguments& given) {
  const auto settings = cli::load_settings();
  const caller heir{.who = {settings.auth_jwt_issuer, given.get("--local-as")},
                    .tenant_id = given.get("--tenant")};
  migrator work{target_engine(settings), {heir, tasks::task_store::fleet_of(settings.mcp_config)}};
  auto stores = stores_in(settings.state_folder, heir);
  if (stores.empty())
    throw cli::stop{exit_code::failed,
                    "the state folder (AGENT_UTILITIES_DATA_DIR) holds no embedded store"};
  keep_only(given.all("--only"), stores);
  std::vector<store_file> due;
  for (auto& one : stores)
    if (working_on(one, [&] { return work.check(one); }))
      due.push_back(one);
  auto report = json::array();
  for (const auto& one : due) {
    const json& done = report.emplace_back(working_on(one, [&] { return work.copy(one); }));
    if (!given.has("--json"))
      fmt::print("{}: {} rows {}\n", one.target.name, done["rows"].get<size_t>(),
                 string_member(done, "outcome"));
  }
  if (given.has("--json"))
    cli::print_json(dump({{"stores", report}}, 2));
  else if (due.empty())
    fmt::print("The embedded stores are empty.\n");
  else
    fmt::print("{}The audit files and the secret store stay in the state folder.\n",
               heir.who.subject.empty()
                   ? ""
                   : fmt::format("The local identity's data now belongs to {}.\n",
                                 printable(heir.who.subject)));
  return exit_code::fine;
}

} // namespace

std::vector<cli::command> migrate_commands() {
  return {{"migrate",
           "Copy the state folder's embedded stores into PostgreSQL",
           {{"--local-as", "The subject, at AUTH_JWT_ISSUER, who gets the local identity's data"},
            {"--tenant", "The tenant_id claim of that subject's tokens, if they have one"},
            {"--only", "Some of graph, pins, vectors, results, approvals, tasks",
             cli::option::takes::many},
            cli::json_flag},
           migrate}};
}

} // namespace graph_os
