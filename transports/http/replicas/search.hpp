#pragma once

#include <mutex>

#include "transports/http/replicas/courier.hpp"
#include "transports/http/replicas/directory.hpp"

namespace graph_os::http::replicas {

/// Gets a request to the replica that has to serve it. While that one answers where it was last
/// found, the engine is not asked. For any thread.
class home_finder : public std::enable_shared_from_this<home_finder> {
public:
  /// It may block.
  home_finder(runtime& system, const serving::seal& seal, directory_actor directory,
              published<contact_list> contacts);

  /// Calls `here` if this replica has to serve the request, and otherwise sees that it is answered.
  void find(errand job, inquiry wanted, callback<std::optional<stored_session>> here);

private:
  class search;

  std::optional<contact> last_found(const inquiry& wanted);
  void remember(const inquiry& wanted, const std::string& home);

  runtime& system_;
  directory_actor directory_;
  published<contact_list> contacts_;
  std::shared_ptr<courier> courier_;
  std::atomic<size_t> open_inquiries_ = 0;

  std::mutex mutex_;

  /// Of the sessions that have left the replica that their id names.
  std::unordered_map<std::string, std::string> homes_;
};

} // namespace graph_os::http::replicas
