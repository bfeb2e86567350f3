#include "actors/catalog/names.hpp"

#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace graph_os::cataloguing {

TEST_CASE("a name is changed only when it has to be, and then ends in a stable hash") {
  config::child_entry entry{.name = "files-mcp", .prefix = "files"};
  CHECK(exposed_name(entry, "read-file") == "files__read-file");
  CHECK_THAT(exposed_name(entry, "read file"), Catch::Matches("files__read_file_[0-9a-f]{8}"));
  CHECK(exposed_name(entry, "read file") != exposed_name(entry, "read.file"));
  CHECK(exposed_name({.name = "files"}, "read") == "read");
}

TEST_CASE("any names give distinct legal ones that lead back to their entry") {
  std::mt19937 random{4};
  auto text = [&](size_t least) {
    std::string made(least + random() % 60, ' ');
    for (auto& c : made)
      c = "abcdefghijklmn_- .\xc3"[random() % (least + made.size() % 2 == 0 ? 14 : 19)];
    return made;
  };
  for (int round = 0; round < 100; ++round) {
    config::child_entry entry{.name = "entry", .prefix = text(0)};
    std::map<std::string, std::string> owners;
    for (int i = 0; i < 20; ++i) {
      auto own = text(1);
      auto name = exposed_name(entry, own, i % 5 == 0);
      INFO(entry.prefix << " and " << own << " gave " << name);
      REQUIRE_THAT(name, Catch::Matches("[A-Za-z0-9_-]{1,48}"));
      REQUIRE(could_own(entry, name));
      REQUIRE(owners.emplace(name, own).first->second == own);
    }
  }
}

} // namespace graph_os::cataloguing
