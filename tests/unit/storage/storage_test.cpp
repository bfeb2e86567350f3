#include "actors/storage/storage.hpp"

#include <catch2/catch.hpp>
#include <filesystem>
#include <future>

#include "tests/support/files.hpp"

using namespace graph_os;
using namespace std::literals;

namespace {

struct notes {
  test::scratch_folder folder;
  storage::engine_ptr engine = storage::sqlite_engine(folder.path());
  storage::store store{"notes",
                       {"CREATE TABLE notes (id BIGINT PRIMARY KEY, body TEXT, raw BYTEA)"}};

  static int64_t count(storage::connection& db) {
    auto found = db.query("SELECT count(*) FROM notes");
    found->next();
    return found->integer(0);
  }
};

} // namespace

TEST_CASE_METHOD(notes, "values come back as they were bound, by number and not by order of use") {
  auto db = engine->open(store);
  CHECK(db->execute("INSERT INTO notes (raw, body, id) VALUES ($3, $2, $1)",
                    {7, std::string_view{}, storage::blob{"a\0\xff"sv}}) == 1);
  auto found = db->query("SELECT body, raw, $2, $3 FROM notes WHERE id = $1", {7, 0.5, nullptr});
  REQUIRE(found->next());
  CHECK_FALSE(found->is_null(0));
  CHECK(found->bytes(1) == "a\0\xff"sv);
  CHECK(found->real(2) == 0.5);
  CHECK(found->is_null(3));
  CHECK_FALSE(found->next());
  CHECK_FALSE(found->next());
}

TEST_CASE_METHOD(notes, "a query can run inside itself") {
  auto db = engine->open(store);
  db->script("INSERT INTO notes (id) VALUES (1), (2), (3)");
  int pairs = 0;
  for (auto outer = db->query("SELECT id FROM notes"); outer->next();)
    for (auto inner = db->query("SELECT id FROM notes"); inner->next();)
      ++pairs;
  CHECK(pairs == 9);
}

TEST_CASE_METHOD(notes, "a transaction that fails changes nothing") {
  auto db = engine->open(store);
  const auto outcome = storage::attempt([&] {
    storage::transaction both{*db, storage::access::write};
    db->execute("INSERT INTO notes (id) VALUES (1)");
    db->execute("INSERT INTO notes (id) VALUES (1)");
    both.commit();
  });
  CHECK_FALSE(outcome);
  CHECK(count(*db) == 0);
}

TEST_CASE_METHOD(notes, "a writer holds up other writers of its store, and nobody else") {
  store.busy_timeout = 1ms;
  auto writer = engine->open(store);
  const storage::transaction open{*writer, storage::access::write};
  writer->execute("INSERT INTO notes (id) VALUES (1)");
  auto other = engine->open(store);
  CHECK(count(*other) == 0);
  CHECK_THROWS_WITH(other->execute("INSERT INTO notes (id) VALUES (2)"),
                    Catch::Contains("another writer"));
  store.name = "more_notes";
  CHECK(engine->open(store)->execute("INSERT INTO notes (id) VALUES (2)") == 1);
}

TEST_CASE_METHOD(notes, "each migration runs once when many open a store together") {
  store.migrations.emplace_back("INSERT INTO notes (body) VALUES ('first')");
  std::vector<std::future<int64_t>> openers(8);
  for (auto& opener : openers)
    opener = std::async(std::launch::async, [&] { return count(*engine->open(store)); });
  for (auto& opener : openers)
    CHECK(opener.get() == 1);
  store.migrations.pop_back();
  CHECK_THROWS_WITH(engine->open(store), Catch::Contains("newer release"));
}

TEST_CASE_METHOD(notes, "a store's files are readable by their owner alone") {
  using std::filesystem::perms;
  const auto db = engine->open(store);
  for (const auto& file : std::filesystem::directory_iterator{folder.path()})
    CHECK((file.status().permissions() & (perms::group_all | perms::others_all)) == perms::none);
}

TEST_CASE_METHOD(notes, "an endless statement can be interrupted") {
  auto db = engine->open(store);
  db->interrupt_when([] { return true; });
  CHECK_THROWS_WITH(
      db->execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT 1 FROM n"),
      Catch::Contains("interrupted"));
}
