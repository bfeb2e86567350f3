#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "config/base/files.hpp"
#include "config/secrets/secrets.hpp"
#include "tests/support/files.hpp"

namespace graph_os::test {

/// The error's message, or "" when there is none.
template <class Result>
std::string error_of(const Result& result) {
  return result ? "" : result.error().message;
}

/// Answers as the test says, and keeps what it was asked.
class scripted_fetcher final : public config::http_fetcher {
public:
  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    std::scoped_lock lock{mutex_};
    requests.push_back(request);
    return answer ? answer(request) : fail("no connection");
  }

  std::function<expected<config::fetch_response>(const config::fetch_request&)> answer;
  mutable std::vector<config::fetch_request> requests;

private:
  mutable std::mutex mutex_;
};

/// A home folder, with the variables of a process that runs in it.
struct scratch_home {
  scratch_folder folder;
  config::string_map environment{{"HOME", folder.path()}, {"PATH", "/usr/bin:/bin"}};
  std::shared_ptr<scripted_fetcher> fetcher = std::make_shared<scripted_fetcher>();

  /// Writes a file in the config folder.
  std::filesystem::path write(std::string_view name, std::string_view content) const {
    auto file = folder / ".config/agent-utilities" / name;
    create_directories(file.parent_path());
    write_file(file, content).value();
    return file;
  }

  expected<config::settings> load() const { return config::load_settings(environment); }

  config::secrets_ptr secrets() const {
    return std::make_shared<config::secrets>(load().value(), fetcher);
  }
};

} // namespace graph_os::test
