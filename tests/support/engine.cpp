#include "tests/support/engine.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <map>
#include <utility>

#include "actors/storage/postgresql/postgresql.hpp"
#include "config/base/files.hpp"

namespace graph_os::test {
namespace {

class postgres_server {
public:
  postgres_server() {
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    line_ = descriptor{ends[0]};
    spawn(descriptor{ends[1]});
    folder = answer();
  }

  ~postgres_server() {
    line_ = descriptor{};
    ::waitpid(script_, nullptr, 0);
  }

  std::string ask(const std::string& line) {
    std::ignore = write_all(line_.get(), line + '\n');
    return answer();
  }

  std::string password = "engine-password-for-tests";
  std::string folder;

private:
  void spawn(const descriptor& theirs) {
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
      ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), stream);
    std::string path = "tests/support/postgres.sh";
    const std::array<char*, 3> words{path.data(), password.data(), nullptr};
    ::posix_spawn(&script_, words[0], &actions, nullptr, words.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  std::string answer() {
    std::string line;
    for (char next = 0; ::read(line_.get(), &next, 1) == 1 && next != '\n';)
      line += next;
    if (!line.starts_with("ok "))
      throw std::runtime_error{"tests/support/postgres.sh failed"};
    return line.substr(3);
  }

  descriptor line_;
  pid_t script_ = -1;
};

postgres_server& server() {
  static postgres_server started;
  return started;
}

} // namespace

std::string ask_postgres(const std::string& line) {
  return server().ask(line);
}

storage::engine_ptr postgres_engine(const std::string& database) {
  const auto url = fmt::format("postgresql://graph_os@/{}?host={}", database, server().folder);
  auto made = storage::postgresql_engine({url}, [] { return server().password; });
  if (!made)
    throw std::runtime_error{made.error().message};
  return *made;
}

bool on_postgres() {
  const char* name = std::getenv("GRAPH_OS_TEST_ENGINE");
  return name != nullptr && std::string_view{name} == "postgresql";
}

storage::engine_ptr engine_in(const scratch_folder& folder, bool shared) {
  if (!shared)
    return storage::sqlite_engine(folder.path());
  static std::map<std::filesystem::path, std::string> databases;
  auto& database = databases[folder.path()];
  // A locale whose order is not that of the bytes.
  if (database.empty())
    database = ask_postgres("database LOCALE_PROVIDER icu ICU_LOCALE 'en'");
  return postgres_engine(database);
}

} // namespace graph_os::test
