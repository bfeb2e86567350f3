#include "actors/protocol/density.hpp"

#include <catch2/catch.hpp>

namespace graph_os::wire {

TEST_CASE("what a string holds adds nothing to a text's density") {
  auto empty = density_of(R"([""])");
  auto full = density_of(R"(["{},[\"],:\\"])");
  CHECK(full.tokens == empty.tokens);
  CHECK(full.tree_bytes == empty.tree_bytes);
  CHECK(density_of("[{},{}]").tree_bytes > density_of("[{}]").tree_bytes);
}

TEST_CASE("a broken text cannot hide its tokens") {
  CHECK(density_of(R"([\"[[[[[[)").tokens == 8);
  CHECK(density_of("]]]]").tokens == 4);
  CHECK(density_of(R"("unclosed)").tokens == 1);
  CHECK(density_of("\\").tokens == 1);
}

} // namespace graph_os::wire
