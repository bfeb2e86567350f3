#include <list>

#include "actors/graph/job.hpp"
#include "actors/graph/store/schema.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/storage/postgresql/postgresql.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

/// Half of the threads for blocking work, so that runaway queries leave the rest to others.
constexpr size_t max_running = 16;
constexpr size_t min_readers = 4;

/// Each holds one of PostgreSQL's pooled connections, and the other stores need some too.
constexpr size_t max_running_shared = storage::postgresql_pool_size - 4;
constexpr size_t max_waiting_per_graph = 1024;
constexpr size_t max_waiting = 8192;
constexpr size_t max_idle_connections = 32;
constexpr auto idle_time = 60s;

using connection_ptr = std::unique_ptr<storage::connection>;

/// A graph has one writer and a few readers at a time, and graphs with work waiting take turns.
class graph_state : public actor_state<graph_actor> {
public:
  static constexpr std::string_view kind = "graph";

  graph_state(actor_context context, storage::engine_ptr engine, graph::limits allowed,
              size_t readers)
      : actor_state{std::move(context)},
        engine_{std::move(engine)},
        allowed_{std::move(allowed)},
        most_running_{engine_->speaks() == storage::dialect::sqlite ? max_running
                                                                    : max_running_shared},
        readers_{std::clamp(readers, min_readers, most_running_ - 1)} {}

  ~graph_state() { *stopping_ = true; }

  void handle(graph_request& request) {
    const lane_name name{graph::graph_name(*request.call.caller), request.mode};
    const auto known = lanes_.find(name);
    if (waiting_ >= max_waiting ||
        (known != lanes_.end() && known->second.waiting.size() >= max_waiting_per_graph))
      return request.call.reply.deliver(mcp::refusal{
          mcp::refusal_code::busy, "Too many graph calls are waiting. Repeat this call shortly."});
    lanes_[name].waiting.push_back(std::move(request));
    ++waiting_;
    start_what_can();
  }

private:
  using lane_name = std::pair<std::string, storage::access>;

  struct lane {
    std::list<graph_request> waiting;
    size_t running = 0;
  };

  struct idle_connection {
    std::string graph;
    connection_ptr db;
  };

  void start_what_can() {
    for (size_t passed = 0; running_ < most_running_ && waiting_ > 0 && passed < lanes_.size();
         ++passed) {
      auto next = lanes_.upper_bound(last_served_);
      auto& [name, queue] = next == lanes_.end() ? *lanes_.begin() : *next;
      last_served_ = name;
      if (!queue.waiting.empty() &&
          queue.running < (name.second == storage::access::write ? 1 : readers_))
        start(name, queue);
    }
  }

  void start(const lane_name& name, lane& queue) {
    graph::limits allowed = allowed_;
    allowed.cancelled = [stopping = stopping_, abandoned = queue.waiting.front().call.abandoned] {
      return *stopping || (abandoned && *abandoned);
    };
    off_loop<connection_ptr>(
        [request = std::move(queue.waiting.front()), db = take_idle(name.first), engine = engine_,
         allowed = std::move(allowed)] mutable -> expected<connection_ptr> {
          mcp::outcome result = graph::run_job(request, *engine, db, allowed);
          request.call.reply.deliver(std::move(result));
          return std::move(db);
        },
        [this, name](expected<connection_ptr> db) {
          finished(name, db ? std::move(*db) : nullptr);
        });
    queue.waiting.pop_front();
    --waiting_;
    ++queue.running;
    ++running_;
  }

  void finished(const lane_name& name, connection_ptr db) {
    --running_;
    if (lane& queue = lanes_.at(name); --queue.running == 0 && queue.waiting.empty())
      lanes_.erase(name);
    if (db)
      idle_.push_front({name.first, std::move(db)});
    close_idle_beyond(max_idle_connections);
    idle_timer_ = after(idle_time, [this] { close_idle_beyond(0); });
    start_what_can();
  }

  connection_ptr take_idle(const std::string& graph) {
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const idle_connection& each) {
      return each.graph == graph;
    });
    if (found == idle_.end())
      return nullptr;
    connection_ptr db = std::move(found->db);
    idle_.erase(found);
    return db;
  }

  /// Closing may write to the disk.
  void close_idle_beyond(size_t kept) {
    for (; idle_.size() > kept; idle_.pop_back())
      system().run_blocking([db = std::move(idle_.back().db)] mutable { db.reset(); });
  }

  storage::engine_ptr engine_;
  graph::limits allowed_;
  size_t most_running_;
  size_t readers_;
  std::shared_ptr<std::atomic<bool>> stopping_ = std::make_shared<std::atomic<bool>>(false);
  std::map<lane_name, lane> lanes_;
  lane_name last_served_;
  size_t running_ = 0;
  size_t waiting_ = 0;

  /// The last used first.
  std::list<idle_connection> idle_;
  timer idle_timer_;
};

} // namespace

graph::limits query_limits(const config::settings& settings) {
  return {std::chrono::ceil<std::chrono::milliseconds>(settings.graph_query_timeout),
          settings.graph_query_memory_bytes};
}

graph_actor start_graph(runtime& system, const config::settings& settings,
                        storage::engine_ptr engine) {
  return spawn<graph_state>(system, placement::loop, std::move(engine), query_limits(settings),
                            settings.actor_storage_pool);
}

} // namespace graph_os
