#include "actors/tasks/task_store.hpp"

#include <utility>

#include "config/base/crypto.hpp"

namespace graph_os::tasks {
namespace {

using storage::to_column;
using storage::to_timestamp;

constexpr int64_t most_unfinished_per_principal = 100;
constexpr int64_t most_unfinished = 2000;
constexpr int64_t most_log_lines = 1000;
constexpr duration time_to_return = std::chrono::milliseconds{1500};

// The plan has a table of its own, so that a step does not rewrite it.
constexpr const char* task_tables = R"(
CREATE TABLE tasks (
  id TEXT PRIMARY KEY, owner TEXT NOT NULL, fleet TEXT NOT NULL, runner TEXT NOT NULL,
  title TEXT NOT NULL, submitter TEXT NOT NULL, state TEXT NOT NULL, created BIGINT NOT NULL,
  ended BIGINT, authority_until BIGINT NOT NULL, cancel BIGINT NOT NULL,
  unknown_write TEXT NOT NULL);
CREATE INDEX tasks_by_owner ON tasks (owner, created);
CREATE INDEX tasks_by_age ON tasks (created);
CREATE INDEX tasks_by_end ON tasks (ended);
CREATE TABLE task_plans (id TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE, plan TEXT NOT NULL);
CREATE TABLE task_writes (
  id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE, item BIGINT NOT NULL, result TEXT NOT NULL,
  PRIMARY KEY (id, item));
CREATE TABLE task_cards (
  id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE, stage BIGINT NOT NULL, card TEXT NOT NULL,
  PRIMARY KEY (id, stage));
CREATE TABLE task_log (
  id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE, line BIGINT NOT NULL, entry TEXT NOT NULL,
  PRIMARY KEY (id, line));
)";

constexpr std::string_view summary_columns =
    "SELECT id, submitter, title, created, ended, authority_until, state FROM tasks";

std::vector<std::string> texts(storage::rows found) {
  std::vector<std::string> all;
  while (found->next())
    all.emplace_back(found->text(0));
  return all;
}

int64_t number(storage::rows found) {
  return found->next() ? found->integer(0) : 0;
}

std::vector<task_summary> summaries(storage::rows found) {
  std::vector<task_summary> all;
  while (found->next())
    all.push_back(
        {std::string{found->text(0)}, read_caller(found->text(1))->who, std::string{found->text(2)},
         to_timestamp(found->integer(3)),
         found->is_null(4) ? std::nullopt : std::optional{to_timestamp(found->integer(4))},
         to_timestamp(found->integer(5)), read_progress(found->text(6))});
  return all;
}

} // namespace

storage::store task_store::schema() {
  return {"tasks", {task_tables}};
}

std::string task_store::fleet_of(const std::filesystem::path& catalog) {
  return sha256_hex(catalog.string());
}

task_store::task_store(storage::engine_ptr engine, std::string fleet)
    : engine_{engine}, db_{std::move(engine), schema()}, fleet_{std::move(fleet)} {}

bool task_store::exists() const {
  return engine_->has_store("tasks");
}

const std::string& task_store::runner() {
  while (!presence_)
    presence_ = engine_->try_hold(runner_ = "runner-" + random_id(8));
  return runner_;
}

expected<void> task_store::add(const new_task& task, timestamp now) {
  const auto& owner = task.submitter->who.key;
  storage::transaction change{*db_, storage::access::write};
  if (number(db_->query("SELECT count(*) FROM tasks WHERE ended IS NULL AND owner = $1",
                        {owner})) >= most_unfinished_per_principal)
    return fail("{} of your tasks are unfinished already", most_unfinished_per_principal);
  if (number(db_->query("SELECT count(*) FROM tasks WHERE ended IS NULL")) >= most_unfinished)
    return fail("{} tasks are unfinished already", most_unfinished);
  auto title = wire::to_string(wire::object{task.plan.text()}["title"]);
  std::erase(title, '\0');
  db_->execute("INSERT INTO tasks VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULL, $9, 0, '')",
               {task.id, owner, fleet_, runner(), title, store_caller(*task.submitter),
                dump(to_json(task.state)), to_column(now), to_column(task.authority_until)});
  db_->execute("INSERT INTO task_plans VALUES ($1, $2)", {task.id, task.plan.text()});
  change.commit();
  return {};
}

std::optional<orders> task_store::read_orders(const std::string& id) {
  auto row = db_->query(
      "SELECT cancel, unknown_write, submitter, authority_until FROM tasks WHERE id = $1 AND "
      "runner = $2",
      {id, runner()});
  if (!row->next())
    return std::nullopt;
  return orders{row->integer(0) != 0, std::string{row->text(1)}, read_caller(row->text(2)),
                to_timestamp(row->integer(3))};
}

std::optional<loaded_task> task_store::load(const std::string& id) {
  storage::transaction snapshot{*db_, storage::access::read};
  auto asked = read_orders(id);
  if (!asked)
    return std::nullopt;
  loaded_task task{
      wire::payload{texts(db_->query("SELECT plan FROM task_plans WHERE id = $1", {id})).at(0)},
      read_progress(texts(db_->query("SELECT state FROM tasks WHERE id = $1", {id})).at(0)),
      *asked};
  for (auto& result :
       texts(db_->query("SELECT result FROM task_writes WHERE id = $1 ORDER BY item", {id})))
    task.results.emplace_back(std::move(result));
  return task;
}

std::optional<orders> task_store::save(const std::string& id, const task_change& change,
                                       timestamp now) {
  const auto& state = change.state;
  auto marked = to_json(state);
  marked["change"] = change.id;
  const auto stored = dump(marked);
  storage::transaction step{*db_, storage::access::write};
  if (number(db_->query("SELECT count(*) FROM tasks WHERE id = $1 AND state = $2", {id, stored})) >
      0)
    return read_orders(id);
  if (db_->execute(
          "UPDATE tasks SET state = $3, ended = $4 WHERE id = $1 AND runner = $2 AND ended IS NULL",
          {id, runner(), stored, state.ended() ? std::optional{to_column(now)} : std::nullopt}) ==
      0)
    return std::nullopt;
  if (change.unknown_settled)
    db_->execute("UPDATE tasks SET unknown_write = '' WHERE id = $1", {id});
  if (!change.result.empty())
    db_->execute(
        "INSERT INTO task_writes SELECT $1, coalesce(max(item), 0) + 1, $2 FROM task_writes WHERE "
        "id = $1",
        {id, change.result.text()});
  for (const auto& [stage, card] : change.cards)
    db_->execute("INSERT INTO task_cards VALUES ($1, $2, $3)", {id, stage, card});
  if (!change.cards.empty())
    db_->execute("DELETE FROM task_writes WHERE id = $1", {id});
  for (const auto& entry : change.log) {
    auto line =
        number(db_->query("SELECT coalesce(max(line), 0) + 1 FROM task_log WHERE id = $1", {id}));
    db_->execute("INSERT INTO task_log VALUES ($1, $2, $3)", {id, line, entry});
    db_->execute("DELETE FROM task_log WHERE id = $1 AND line <= $2", {id, line - most_log_lines});
  }
  auto asked = read_orders(id);
  step.commit();
  return asked;
}

task_store::takeover task_store::adopt_orphans(instant now) {
  takeover done;
  const auto absent_before = std::exchange(absent_, {});
  for (const auto& other : texts(db_->query(
           "SELECT DISTINCT runner FROM tasks WHERE ended IS NULL AND fleet = $1", {fleet_}))) {
    if (other == runner_)
      continue;
    auto dead = engine_->try_hold(other);
    auto known = absent_before.find(other);
    auto since = known != absent_before.end() ? known->second : now;
    if (dead)
      absent_[other] = since;
    if (!dead || (engine_->speaks() != storage::dialect::sqlite && now - since < time_to_return)) {
      done.others_running = true;
      continue;
    }
    storage::transaction change{*db_, storage::access::write};
    auto ids = texts(
        db_->query("UPDATE tasks SET runner = $2 WHERE runner = $1 AND ended IS NULL RETURNING id",
                   {other, runner()}));
    change.commit();
    done.adopted.insert(done.adopted.end(), ids.begin(), ids.end());
  }
  return done;
}

std::vector<std::string> task_store::own_tasks() {
  storage::transaction after_writers{*db_, storage::access::write};
  return texts(db_->query("SELECT id FROM tasks WHERE ended IS NULL AND runner = $1", {runner()}));
}

bool task_store::order_cancel(const principal& owner, std::string_view id) {
  return db_->execute("UPDATE tasks SET cancel = 1 WHERE id = $1 AND owner = $2 AND ended IS NULL",
                      {id, owner.key}) == 1;
}

bool task_store::order_resume(const caller& owner, std::string_view id,
                              std::string_view unknown_write, timestamp authority_until) {
  return db_->execute(
             "UPDATE tasks SET submitter = $3, authority_until = $4, unknown_write = $5 WHERE id = "
             "$1 AND owner = $2 AND ended IS NULL",
             {id, owner.who.key, store_caller(owner), to_column(authority_until), unknown_write}) ==
         1;
}

std::vector<task_summary> task_store::list(const principal* owner, std::string_view id, size_t skip,
                                           size_t most) {
  auto key = owner ? owner->key : "";
  if (!id.empty())
    return summaries(db_->query(
        fmt::format("{} WHERE id = $1 AND ($2 = '' OR owner = $2)", summary_columns), {id, key}));
  return summaries(
      db_->query(fmt::format("{} WHERE {} = $1 ORDER BY created DESC, id LIMIT $2 OFFSET $3",
                             summary_columns, owner ? "owner" : "''"),
                 {key, std::min<size_t>(most, INT64_MAX), std::min<size_t>(skip, INT64_MAX)}));
}

std::vector<std::string> task_store::cards(std::string_view id) {
  return texts(db_->query("SELECT card FROM task_cards WHERE id = $1 ORDER BY stage", {id}));
}

std::vector<std::string> task_store::log(std::string_view id) {
  return texts(db_->query("SELECT entry FROM task_log WHERE id = $1 ORDER BY line", {id}));
}

std::vector<task_summary> task_store::expired(timestamp now) {
  return summaries(db_->query(fmt::format("{} WHERE ended < $1 LIMIT 100", summary_columns),
                              {to_column(now - task_retention)}));
}

void task_store::remove(std::string_view id) {
  db_->execute("DELETE FROM tasks WHERE id = $1", {id});
}

} // namespace graph_os::tasks
