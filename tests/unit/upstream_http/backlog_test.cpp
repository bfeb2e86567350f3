#include "transports/upstream/http/backlog.hpp"

#include <catch2/catch.hpp>

TEST_CASE("reading stops at the limit, and goes on once the actor has caught up") {
  graph_os::upstream::http::backlog unread{100};
  unread.add(10);
  unread.end_batch();
  CHECK_FALSE(unread.batch_taken());
  for (size_t bytes : {5, 60, 60}) {
    CHECK_FALSE(unread.full());
    unread.add(bytes);
    unread.end_batch();
  }
  CHECK(unread.full());
  CHECK(unread.batch_taken());
  CHECK(unread.full());
  CHECK(unread.batch_taken());
  CHECK_FALSE(unread.full());
}
