#include <fmt/format.h>
#include <sys/resource.h>
#include <csignal>
#include <fstream>

#include "actors/audit/journal/files.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "tests/support/files.hpp"
#include "tests/support/journal.hpp"

using namespace graph_os;
using namespace std::chrono_literals;
using test::faults_in;
using test::noon;

namespace {

const std::string chain_key = "0123456789abcdef";

struct written_chain {
  explicit written_chain(size_t records, std::string_view key = "",
                         audit::writer_limits limits = {})
      : journal{folder.path(), key, limits} {
    for (size_t i = 1; i <= records; ++i)
      test::write_record(journal, {.tool = fmt::format("tool{}", i)}, noon + i * 1s);
  }

  std::filesystem::path file(size_t index = 0) const {
    return folder / audit::folder_log{folder.path()}.files().at(index).name;
  }

  std::string text() const { return read_file(file()).value(); }
  void replace(std::string_view content) const { std::ofstream{file()} << content; }

  std::vector<std::string> lines() const {
    auto whole = text();
    auto views = split(whole, "\n");
    return {views.begin(), views.end()};
  }

  std::string faults_with(const std::vector<std::string>& changed,
                          const audit::verify_options& options = {}) const {
    replace(fmt::format("{}\n", fmt::join(changed, "\n")));
    return faults_in(folder.path(), options);
  }

  audit::verify_options anchored() const {
    return {.earlier =
                audit::parse_heads(
                    audit::to_json(audit::verify(audit::folder_log{folder.path()}, {}).value()))
                    .value()};
  }

  test::scratch_folder folder;
  audit::writer journal;
};

/// Stands in for a disk that has room for files of `bytes`.
class file_size_limit {
public:
  explicit file_size_limit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    ::getrlimit(RLIMIT_FSIZE, &usual_);
    rlimit lowered{bytes, usual_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~file_size_limit() { ::setrlimit(RLIMIT_FSIZE, &usual_); }

private:
  rlimit usual_{};
};

} // namespace

TEST_CASE("a record's hash covers the hash before it and its own text") {
  auto key = GENERATE(std::string{}, chain_key);
  std::string previous;
  for (const auto& line : written_chain{3, key}.lines()) {
    auto covered = previous + line.substr(0, line.find(",\"hash\":"));
    previous = json::parse(line)["hash"];
    CHECK(previous == to_hex(key.empty() ? sha256({covered}) : keyed_hash{key}.of({covered})));
  }
}

TEST_CASE("a change to any one byte is found, and its record named") {
  const written_chain log{3};
  const auto sound = log.text();
  CHECK(faults_in(log.folder.path()).empty());
  for (size_t at = 0; at + 1 < sound.size(); ++at) {
    auto changed = sound;
    changed[at] ^= 1;
    log.replace(changed);
    INFO(changed);
    REQUIRE(faults_in(log.folder.path()) ==
            fmt::format("changed {}", 1 + std::count(sound.data(), sound.data() + at, '\n')));
  }
}

TEST_CASE("a removed, moved or repeated record is named as such") {
  const written_chain log{6};
  auto lines = log.lines();
  auto at = GENERATE(0, 1, 4);
  SECTION("removed") {
    lines.erase(lines.begin() + at);
    CHECK(log.faults_with(lines) == fmt::format("removed {}", at + 1));
  }
  SECTION("moved") {
    std::swap(lines[at], lines[5]);
    CHECK(log.faults_with(lines) == fmt::format("reordered {}", at + 1));
  }
  SECTION("repeated") {
    lines.insert(lines.begin() + at, lines[at]);
    CHECK(log.faults_with(lines) == fmt::format("inserted {}", at + 2));
  }
}

TEST_CASE("a last line that a crash tore at any byte does not break the chain") {
  const written_chain log{2};
  const auto sound = log.text();
  for (auto size = sound.find('\n') + 1; size < sound.size(); ++size) {
    log.replace(sound.substr(0, size));
    REQUIRE(faults_in(log.folder.path()).empty());
    REQUIRE(test::records_in(log.folder.path()).size() == (size + 1 == sound.size() ? 2 : 1));
  }
}

TEST_CASE("only an earlier check shows a cut-off tail, a deleted chain or a rewritten one") {
  const written_chain log{5};
  const auto earlier = log.anchored();
  auto lines = log.lines();
  CHECK(faults_in(log.folder.path(), earlier).empty());
  lines.resize(3);
  CHECK(log.faults_with(lines).empty());
  CHECK(faults_in(log.folder.path(), earlier) == "removed 4");
  auto rewritten = earlier;
  rewritten.earlier[0].seq = 2;
  CHECK(faults_in(log.folder.path(), rewritten) == "changed 2");
  std::filesystem::remove(log.file());
  CHECK(faults_in(log.folder.path(), earlier) == "removed 1");
}

TEST_CASE("a keyed chain verifies only with its key, and cannot be swapped for a plain one") {
  const written_chain keyed{3, chain_key};
  CHECK(faults_in(keyed.folder.path(), {.keys = {"another key, long too", chain_key}}).empty());
  CHECK(faults_in(keyed.folder.path()) == "unverifiable 1");
  CHECK(faults_in(keyed.folder.path(), {.keys = {"another key, long too"}}) == "unverifiable 1");
  const written_chain plain{3};
  CHECK(faults_in(plain.folder.path(), {.keys = {chain_key}}) == "unkeyed 1");
  CHECK(faults_in(plain.folder.path(), {.keys = {chain_key}, .accept_unkeyed = true}).empty());
}

TEST_CASE("the chain runs on through rotated files, so a missing one is found") {
  const written_chain log{4, "", {.file_bytes = 1}};
  CHECK(faults_in(log.folder.path()).empty());
  auto gone = GENERATE(0, 1, 2);
  std::filesystem::remove(log.file(gone));
  CHECK(faults_in(log.folder.path()) == fmt::format("removed {}", gone + 1));
}

TEST_CASE("a chain's start may be missing only as far as a retention record covers it") {
  written_chain log{4, "", {.file_bytes = 1}};
  log.journal.add(fmt::format(R"(,"event":"retention","before":"{}")", to_rfc3339(noon + 1500ms)),
                  noon + 1h);
  REQUIRE(log.journal.flush(noon + 1h));
  std::filesystem::remove(log.file());
  CHECK(faults_in(log.folder.path()).empty());
  std::filesystem::remove(log.file());
  CHECK(faults_in(log.folder.path()) == "removed 1");
}

TEST_CASE("a new day, a clock set back and a deleted file each start the next file") {
  written_chain log{1};
  test::write_record(log.journal, {.tool = "next day"}, noon + 24h);
  test::write_record(log.journal, {.tool = "set back"}, noon + 23h);
  CHECK(audit::folder_log{log.folder.path()}.files().size() == 3);
  CHECK(faults_in(log.folder.path()).empty());
  std::filesystem::remove(log.file(2));
  test::write_record(log.journal, {.tool = "kept"}, noon + 23h);
  CHECK(test::records_in(log.folder.path(), {.tool = "kept"}).size() == 1);
  CHECK(faults_in(log.folder.path()) == "removed 3");
}

TEST_CASE("what a full disk does not take is written when there is room, and the rest counted") {
  written_chain log{1, "", {.backlog_bytes = 1000}};
  size_t kept = 0;
  size_t flushed = 0;
  {
    const file_size_limit full{log.text().size() + 20};
    for (int i = 0; i < 30; ++i) {
      kept += log.journal.add(R"(,"tool":"while full")", noon + 1min) ? 1 : 0;
      flushed += log.journal.flush(noon + 1min) ? 1 : 0;
    }
  }
  CHECK(flushed == 0);
  CHECK(faults_in(log.folder.path()).empty());
  REQUIRE(log.journal.flush(noon + 2min));
  CHECK(faults_in(log.folder.path()).empty());
  CHECK(test::records_in(log.folder.path(), {.tool = "while full"}).size() == kept);
  CHECK(test::records_in(log.folder.path(), {.outcome = "records_lost"}).at(0)["count"] ==
        30 - kept);
}

TEST_CASE("retention spares a file that is still being written") {
  const written_chain log{1};
  const audit::folder_log folder{log.folder.path()};
  auto in_use = [&](const audit::journal_file& file) { return folder.is_in_use(file.name); };
  CHECK(audit::expired_files(folder, noon + 1h, in_use).empty());
  CHECK(audit::expired_files(folder, noon + 1h, [](const auto&) { return false; }).size() == 1);
}
