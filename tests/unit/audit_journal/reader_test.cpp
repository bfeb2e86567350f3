#include <fstream>
#include <random>
#include <set>

#include "actors/audit/journal/files.hpp"
#include "tests/support/callers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/journal.hpp"

using namespace graph_os;
using namespace std::chrono_literals;
using test::noon;

namespace {

/// Three processes that write at once, often within one millisecond, in rotating files.
void write_busy_log(const std::filesystem::path& folder, std::mt19937& random, size_t records) {
  std::vector<audit::writer> processes;
  while (processes.size() < 3)
    processes.emplace_back(folder, "", audit::writer_limits{.file_bytes = 20'000});
  auto time = noon;
  for (size_t i = 0; i < records; ++i) {
    time += random() % 2 * 1ms;
    auto text = json{{"tool", "b"}, {"pad", std::string(random() % 10 == 0 ? 3000 : 1, 'x')}};
    test::write_record(processes[random() % 3],
                       {.call_id = std::to_string(i),
                        .tool = random() % 2 == 0 ? "a" : "b",
                        .arguments = wire::payload{text.dump()}},
                       time);
  }
}

std::vector<json> in_pages(const std::filesystem::path& folder, audit::query asked, size_t size) {
  std::vector<json> records;
  do {
    size_t taken = 0;
    asked.cursor =
        audit::read_records(audit::folder_log{folder}, asked, [&](std::string_view line) {
          records.push_back(json::parse(line));
          return ++taken < size;
        }).value();
  } while (!asked.cursor.empty());
  return records;
}

} // namespace

TEST_CASE("pages of any size and filter give exactly the matching records, newest first") {
  const test::scratch_folder folder;
  std::mt19937 random{7};
  write_busy_log(folder.path(), random, 200);
  const auto all = test::records_in(folder.path());
  REQUIRE(all.size() == 200);
  CHECK(std::ranges::is_sorted(all, std::greater{}, [](const json& one) { return one["time"]; }));
  for (int round = 0; round < 25; ++round) {
    audit::filter wanted{.since = noon + random() % 50 * 1ms,
                         .until = noon + random() % 120 * 1ms,
                         .tool = round % 2 == 0 ? "b" : "?"};
    auto matching = all;
    std::erase_if(matching, [&](const json& one) {
      return one["time"] < to_rfc3339(*wanted.since) || one["time"] >= to_rfc3339(*wanted.until) ||
             (wanted.tool == "b" && one["tool"] != "b");
    });
    REQUIRE(in_pages(folder.path(), {wanted, "", 1 + random() % 20'000}, 1 + random() % 30) ==
            matching);
  }
}

TEST_CASE("a principal's records are its issuer's and subject's, whatever the arguments say") {
  const test::scratch_folder folder;
  audit::writer journal{folder.path(), ""};
  auto alice = test::caller_named("alice");
  auto namesake = std::make_shared<caller>(caller{.who = {"https://other.test", "alice"}});
  auto named =
      std::make_shared<caller>(caller{.who = {alice->who.issuer, "7"}, .username = "alice"});
  for (const caller_ptr& from : std::vector<caller_ptr>{alice, namesake, named, nullptr})
    test::write_record(
        journal, {.caller = from, .arguments = wire::payload{R"({"subject":"alice"})"}}, noon);
  CHECK(test::records_in(folder.path(), {.owner = alice->who}).size() == 1);
  CHECK(test::records_in(folder.path(), {.subject = "alice"}).size() == 3);
}

TEST_CASE("lines and files that are no records are passed over") {
  const test::scratch_folder folder;
  audit::writer journal{folder.path(), ""};
  test::write_record(journal, {.tool = "before"}, noon);
  std::ofstream{folder / audit::folder_log{folder.path()}.files().at(0).name, std::ios::app}
      << "\n{\"time\":\n"
      << std::string(3 * audit::longest_line, 'x') << '\n';
  test::write_record(journal, {.tool = "after"}, noon + 1s);
  std::ofstream{folder / "notes.jsonl"} << "{}\n";
  CHECK(test::records_in(folder.path()).size() == 2);
  CHECK(test::records_in(folder.path(), {.until = noon + 1s}).size() == 1);
  CHECK(test::records_in(folder / "none").empty());
  CHECK_FALSE(audit::read_records(audit::folder_log{folder.path()}, {.cursor = "nonsense"},
                                  [](auto) { return true; }));
}

TEST_CASE("times are read as people type them, and an ambiguous one is refused") {
  for (const auto* text :
       {"2026-07-28T12:00:00Z", "2026-07-28t12:00:00.000z", "2026-07-28 12:00",
        "2026/07/28 12:00:00 UTC", "2026-07-28T14:00:00+02:00", "2h", "120 min", "2 Hours ago"}) {
    INFO(text);
    CHECK(audit::parse_time(text, noon + 2h) == noon);
  }
  CHECK(audit::parse_time("2026-7-28", {}) == noon - 12h);
  CHECK(audit::parse_time("yesterday", noon + 24h) == noon - 12h);
  CHECK(audit::parse_time("2026-07-28T12:00:00.25Z", {}) == noon + 250ms);
  for (const auto* text :
       {"01/02/2026", "2026-02-30", "soon", "5", "2026-07-28 noon", "3 months"}) {
    INFO(text);
    CHECK_FALSE(audit::parse_time(text, noon));
  }
}

TEST_CASE("files whose times are known give the same records, and only those needed are read") {
  struct timed_log final : audit::log_source {
    explicit timed_log(const std::filesystem::path& folder) : plain{folder} {}

    std::vector<audit::journal_file> files() const override {
      auto all = plain.files();
      for (auto& file : all) {
        auto text = plain.read(file.name, 0, file.bytes);
        file.oldest = audit::time_of(text);
        file.newest = audit::time_of(text.substr(text.rfind('\n', text.size() - 2) + 1));
      }
      return all;
    }

    std::string read(const std::string& name, size_t offset, size_t size) const override {
      touched.insert(name);
      return plain.read(name, offset, size);
    }

    audit::folder_log plain;
    mutable std::set<std::string> touched;
  };

  const test::scratch_folder folder;
  std::mt19937 random{11};
  write_busy_log(folder.path(), random, 600);
  const timed_log log{folder.path()};
  REQUIRE(log.files().size() > 12);
  std::vector<json> paged;
  audit::query asked;
  do {
    log.touched.clear();
    auto full = paged.size() + 1 + random() % 9;
    asked.cursor = audit::read_records(log, asked, [&](std::string_view line) {
                     paged.push_back(json::parse(line));
                     return paged.size() < full;
                   }).value();
    CHECK(log.touched.size() <= 6);
  } while (!asked.cursor.empty());
  CHECK(paged == test::records_in(folder.path()));
}
