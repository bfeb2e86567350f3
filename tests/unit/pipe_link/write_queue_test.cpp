#include <fcntl.h>
#include <unistd.h>
#include <catch2/catch.hpp>
#include <random>

#include "config/base/files.hpp"
#include "transports/upstream/pipe/write_queue.hpp"

using namespace graph_os;
using upstream::write_queue;

namespace {

struct test_pipe {
  test_pipe() {
    std::array<int, 2> ends{};
    REQUIRE(::pipe2(ends.data(), O_NONBLOCK) == 0);
    reading = descriptor{ends[0]};
    writing = descriptor{ends[1]};
  }

  std::string read(size_t most) const {
    std::string bytes(most, '\0');
    bytes.resize(std::max<ssize_t>(::read(reading.get(), bytes.data(), most), 0));
    return bytes;
  }

  descriptor reading;
  descriptor writing;
};

} // namespace

TEST_CASE("lines arrive whole and in order however slowly they are read") {
  std::mt19937 random{7};
  test_pipe pipe;
  write_queue queue{1 << 30};
  std::string sent, arrived;
  for (int i = 1; i <= 300; ++i) {
    std::string line(random() % 40'000, static_cast<char>('a' + i % 26));
    sent += line + '\n';
    queue.add(line, i);
    queue.write_to(pipe.writing.get());
    arrived += pipe.read(random() % 30'000);
  }
  while (arrived.size() < sent.size()) {
    queue.write_to(pipe.writing.get());
    arrived += pipe.read(1 << 16);
  }
  CHECK((arrived == sent));
}

TEST_CASE("a full queue refuses, and only a line that has not begun can be withdrawn") {
  test_pipe pipe;
  write_queue queue{3 << 20};
  for (upstream::request_id id : {1, 2, 3})
    CHECK(queue.add(std::string(1 << 20, 'x'), id));
  CHECK(queue.write_to(pipe.writing.get()) == write_queue::progress::blocked);
  CHECK_FALSE(queue.add("more", 4));
  queue.withdraw(1);
  queue.withdraw(2);
  CHECK(queue.add("more", 5));
  CHECK(queue.clear() == std::vector<upstream::request_id>{1, 3, 5});
}
