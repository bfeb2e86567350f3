#include <catch2/catch.hpp>
#include <random>

#include "config/base/access.hpp"
#include "config/base/crypto.hpp"
#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "tests/support/files.hpp"

using namespace graph_os;

TEST_CASE("any bytes survive base64 in both alphabets") {
  std::mt19937 random{1};
  for (size_t size = 0; size < 200; ++size) {
    std::string bytes(size, '\0');
    for (auto& byte : bytes)
      byte = static_cast<char>(random());
    CHECK(from_base64(to_base64(bytes)) == bytes);
    CHECK(from_base64(to_base64url(bytes)) == bytes);
  }
  CHECK_FALSE(from_base64("a*bc"));
}

TEST_CASE("a keyed hash is the HMAC of RFC 4231, each time and however its text is parted") {
  const keyed_hash keyed{"Jefe"};
  const auto first = keyed.of({"what do ya want for nothing?"});
  CHECK(to_hex(first) == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  CHECK(keyed.of({"something else"}) != first);
  CHECK(keyed.of({"what do ya ", "", "want for nothing?"}) == first);
}

TEST_CASE("hidden characters are spelled out and visible ones stay") {
  CHECK(printable("a\x1b[2J\né\u200B") == "a\\u001B[2J\\u000Aé\\u200B");
  CHECK(printable("a\nb", "\n") == "a\nb");
}

TEST_CASE("the nearest name allows for a swap and another case") {
  std::vector<std::string_view> names{"timeout", "command", "cwd"};
  CHECK(nearest("Timeuot", names, 1) == std::vector<std::string_view>{"timeout"});
  CHECK(nearest("other", names, 2).empty());
}

TEST_CASE("admin includes every scope but approve") {
  CHECK(scope_set{scope::admin}.to_string() == "read write file audit admin");
  CHECK_FALSE(scope_set{scope::write}.covers(tier::file));
  CHECK(scope_set{scope::admin}.narrowed_to({scope::file}).to_string() == "read file");
}

TEST_CASE("principals differ wherever issuer ends and subject starts") {
  CHECK(principal{"ab", "c"} != principal{"a", "bc"});
}

TEST_CASE("a written file reads back within the limit and not past it") {
  test::scratch_folder folder;
  REQUIRE(write_file(folder / "a", "text"));
  CHECK(read_file(folder / "a").value() == "text");
  CHECK_FALSE(read_file(folder / "a", 3));
}

TEST_CASE("times are written in UTC with milliseconds") {
  CHECK(to_rfc3339(timestamp{std::chrono::milliseconds{86'400'125}}) == "1970-01-02T00:00:00.125Z");
}
