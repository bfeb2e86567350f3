#include <catch2/catch.hpp>

#include "config/base/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {

TEST_CASE("every seed and past finding of a fuzz target keeps its properties") {
  auto [name, target] =
      GENERATE(table<const char*, void (*)(std::string_view)>({{"envelope", envelope},
                                                               {"sse", sse},
                                                               {"schema", schema},
                                                               {"token", token},
                                                               {"catalog", catalog},
                                                               {"cypher", cypher}}));
  auto seeds = std::filesystem::path{"tests/fuzz/seeds"} / name;
  REQUIRE(!is_empty(seeds));
  for (const auto& file : std::filesystem::directory_iterator{seeds}) {
    INFO(file.path());
    CHECK_NOTHROW(target(read_file(file.path()).value()));
  }
}

} // namespace graph_os::fuzz
