#include "actors/storage/storage.hpp"

#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>
#include <future>
#include <random>
#include <set>

#include "actors/storage/pipeline.hpp"
#include "tests/support/engine.hpp"

using namespace graph_os;
using namespace std::literals;

namespace {

struct notes {
  test::scratch_folder folder;
  storage::engine_ptr engine = test::engine_in(folder);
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
  store.migrations.emplace_back("INSERT INTO notes (id) VALUES (1)");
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
  const auto db = storage::sqlite_engine(folder.path())->open(store);
  for (const auto& file : std::filesystem::directory_iterator{folder.path()})
    CHECK((file.status().permissions() & (perms::group_all | perms::others_all)) == perms::none);
}

TEST_CASE_METHOD(notes, "checkpoints keep SQLite's log short, and fail no other writer") {
  store.log_pages = 20;
  store.sync_on_commit = false;
  const auto embedded = storage::sqlite_engine(folder.path());
  auto write = [&](int64_t first) {
    const auto db = embedded->open(store);
    for (auto id = first; id < first + 200; ++id)
      db->execute("INSERT INTO notes (id, body) VALUES ($1, $2)", {id, std::string(5000, 'x')});
  };
  const auto db = embedded->open(store);
  write(0);
  CHECK(std::filesystem::file_size(folder.path() / "notes.db-wal") < 200'000);
  auto other = std::async(std::launch::async, write, 200);
  write(400);
  other.get();
  CHECK(count(*db) == 600);
  auto verdict = db->query("PRAGMA integrity_check");
  REQUIRE(verdict->next());
  CHECK(verdict->text(0) == "ok");
}

TEST_CASE_METHOD(notes, "an endless statement can be interrupted") {
  auto db = engine->open(store);
  db->interrupt_when([] { return true; });
  CHECK_THROWS_WITH(
      db->execute(
          "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"),
      Catch::Contains("interrupted"));
}

TEST_CASE_METHOD(notes, "any bytes come back from a text column, and UTF-8 sorts by its bytes") {
  auto db = engine->open(store);
  const std::array pieces{"\0"sv, "\1"sv, "\2"sv, "00"sv, "a"sv, "B"sv, " "sv, "é"sv, "\\"sv};
  std::mt19937 random{7};
  std::set<std::string> texts;
  while (texts.size() < 300) {
    std::string text;
    for (auto length = random() % 5; length > 0; --length)
      text += pieces[random() % pieces.size()];
    if (texts.insert(text).second)
      db->execute("INSERT INTO notes (id, body) VALUES ($1, $2)", {texts.size(), text});
  }
  std::vector<std::string> sorted;
  for (auto found = db->query("SELECT body FROM notes ORDER BY body"); found->next();)
    sorted.emplace_back(found->text(0));
  CHECK(sorted == std::vector(texts.begin(), texts.end()));

  const auto broken = "é\xed\xa0\xbd\xff\0"sv;
  db->execute("INSERT INTO notes (id, body) VALUES (0, $1)", {broken});
  auto found = db->query("SELECT body FROM notes WHERE body = $1", {broken});
  REQUIRE(found->next());
  CHECK(found->text(0) == broken);
}

TEST_CASE_METHOD(notes, "numbers keep every digit, and a parameter may go unused") {
  auto db = engine->open(store);
  db->execute("INSERT INTO notes (id) VALUES ($1), ($3)", {INT64_MAX, nullptr, -1});
  auto found = db->query("SELECT sum(id), $1, $2, $3 FROM notes", {0.1 + 0.2, NAN, -HUGE_VAL});
  REQUIRE(found->next());
  CHECK(found->integer(0) == INT64_MAX - 1);
  CHECK(found->real(1) == 0.1 + 0.2);
  CHECK(found->is_null(2));
  CHECK(found->real(3) == -HUGE_VAL);
}

TEST_CASE_METHOD(notes, "long results nest, and may be left unread, in a transaction or not") {
  auto db = engine->open(store);
  storage::transaction filling{*db, storage::access::write};
  for (int id = 1; id <= 3000; ++id)
    storage::send(*db, "INSERT INTO notes (id) VALUES ($1)", {id});
  filling.commit();
  std::optional<storage::transaction> snapshot;
  if (GENERATE(false, true))
    snapshot.emplace(*db, storage::access::read);
  int64_t sum = 0;
  for (auto outer = db->query("SELECT id FROM notes ORDER BY id"); outer->next();) {
    sum += outer->integer(0);
    if (outer->integer(0) % 1000 == 0) {
      auto inner = db->query("SELECT id FROM notes ORDER BY id DESC");
      REQUIRE(inner->next());
      CHECK(inner->integer(0) == 3000);
    }
  }
  CHECK(sum == 3000 * 3001 / 2);
}

TEST_CASE_METHOD(notes,
                 "a statement that was sent and failed keeps its transaction from committing") {
  auto db = engine->open(store);
  CHECK_FALSE(storage::attempt([&] {
    storage::transaction all{*db, storage::access::write};
    for (const int id : {1, 1, 2})
      storage::send(*db, "INSERT INTO notes (id) VALUES ($1)", {id});
    storage::send(*db, "UPDATE notes SET body = $1", {"late"});
    all.commit();
  }));
  CHECK(db->execute("UPDATE notes SET body = $1", {"late"}) == 0);
}

TEST_CASE_METHOD(notes, "a read transaction sees one snapshot") {
  auto reader = engine->open(store);
  const storage::transaction snapshot{*reader, storage::access::read};
  CHECK(count(*reader) == 0);
  engine->open(store)->execute("INSERT INTO notes (id) VALUES (1)");
  CHECK(count(*reader) == 0);
}

TEST_CASE_METHOD(notes, "what a writer reads stays true, whoever else writes") {
  std::vector<std::future<void>> writers(4);
  for (auto& writer : writers)
    writer = std::async(std::launch::async, [this, own = test::engine_in(folder)] {
      auto db = own->open(store);
      for (int turn = 0; turn < 10; ++turn) {
        storage::transaction next{*db, storage::access::write};
        db->execute("INSERT INTO notes (id) VALUES ($1)", {count(*db)});
        next.commit();
      }
    });
  for (auto& writer : writers)
    writer.get();
  CHECK(count(*engine->open(store)) == 40);
}

TEST_CASE_METHOD(notes, "a name has one holder at a time, and a store exists once it is opened") {
  const auto other = test::engine_in(folder);
  auto held = engine->try_hold("lead");
  CHECK(held);
  CHECK_FALSE(engine->try_hold("lead"));
  CHECK_FALSE(other->try_hold("lead"));
  held.reset();
  CHECK(other->try_hold("lead"));
  CHECK_FALSE(other->has_store("notes"));
  engine->open(store);
  CHECK(other->has_store("notes"));
}
