#include "actors/storage/postgresql/postgresql.hpp"

#include <catch2/catch.hpp>
#include <future>

#include "tests/support/engine.hpp"

using namespace graph_os;

namespace {

struct one_database {
  std::string name = test::ask_postgres("database");
  storage::engine_ptr engine = test::postgres_engine(name);
  storage::store store{"notes", {"CREATE TABLE notes (id BIGINT PRIMARY KEY)"}};
  std::unique_ptr<storage::connection> db = engine->open(store);

  std::string sql(const std::string& text) const {
    return test::ask_postgres(fmt::format("sql {} {}", name, text));
  }

  std::string stored() const { return sql("SELECT id FROM graph_os_notes.notes ORDER BY id"); }
};

} // namespace

TEST_CASE_METHOD(one_database, "the first statement after a restart works, and none runs twice") {
  db->execute("INSERT INTO notes VALUES (1)");
  {
    storage::transaction cut_off{*db, storage::access::write};
    db->execute("INSERT INTO notes VALUES (2)");
    engine->open(store);
    test::ask_postgres("crash");
    CHECK_THROWS_WITH(engine->open(store), Catch::Contains("no connection to PostgreSQL"));
    test::ask_postgres("start");
    CHECK_THROWS_WITH(db->execute("INSERT INTO notes VALUES (3)"), Catch::Contains("was lost"));
    CHECK_THROWS_WITH(cut_off.commit(), !Catch::Contains("not known"));
  }
  db->execute("INSERT INTO notes VALUES (4)");
  test::ask_postgres("stop");
  test::ask_postgres("start");
  db->execute("INSERT INTO notes VALUES (5)");
  CHECK(stored() == "1;4;5");
}

TEST_CASE_METHOD(one_database,
                 "a connection that ends during a commit leaves its outcome unknown") {
  db->script(R"(
    CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON notes INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION hang_up())");
  CHECK_THROWS_AS(db->execute("INSERT INTO notes VALUES (1)"), storage::unknown_outcome);
}

TEST_CASE_METHOD(one_database, "a transaction does not seem to commit after a statement failed") {
  storage::transaction change{*db, storage::access::write};
  db->execute("INSERT INTO notes VALUES (1)");
  CHECK_THROWS(db->execute("INSERT INTO notes VALUES (1)"));
  CHECK_THROWS_WITH(change.commit(), Catch::Contains("had failed"));
}

TEST_CASE_METHOD(one_database, "a hold is taken again after a restart") {
  const auto held = engine->try_hold("lead");
  test::ask_postgres("crash");
  test::ask_postgres("start");
  while (sql("SELECT count(*) FROM pg_locks, pg_sleep(0.05) WHERE locktype = 'advisory'") == "0") {
  }
  CHECK_FALSE(test::postgres_engine(name)->try_hold("lead"));
}

TEST_CASE_METHOD(one_database, "any number of users share a bounded number of connections") {
  std::vector<std::future<int64_t>> users(3 * storage::postgresql_pool_size);
  for (auto& user : users)
    user = std::async(std::launch::async, [own = engine->open(store)] {
      auto found = own->query(
          "SELECT count(*) FROM pg_sleep(0.05), pg_stat_activity WHERE datname = "
          "current_database() AND application_name = 'graph-os'");
      found->next();
      return found->integer(0);
    });
  for (auto& user : users)
    CHECK(user.get() <= int64_t{storage::postgresql_pool_size});
}

TEST_CASE("a database that cannot hold every text is refused") {
  CHECK_THROWS_WITH(test::postgres_engine(test::ask_postgres("database ENCODING 'LATIN1'")),
                    Catch::Contains("ENCODING 'UTF8'"));
}
