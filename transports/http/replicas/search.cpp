#include "transports/http/replicas/search.hpp"

#include "config/base/log.hpp"
#include "transports/http/replicas/proof.hpp"

namespace graph_os::http::replicas {
namespace {

constexpr size_t most_open_inquiries = 4096;
constexpr size_t most_remembered_homes = 100'000;

/// Long enough for a replica that is leaving to hand over, or to tell of a new certificate.
constexpr duration search_patience = std::chrono::seconds{4};
constexpr duration retry_pause = std::chrono::milliseconds{200};

} // namespace

class home_finder::search : public std::enable_shared_from_this<search> {
public:
  search(std::shared_ptr<home_finder> owner, errand job, inquiry wanted,
         callback<std::optional<stored_session>> here)
      : owner_{std::move(owner)},
        job_{std::make_shared<const errand>(std::move(job))},
        wanted_{std::move(wanted)},
        here_{std::move(here)},
        forwarded_{is_forwarded(*job_->asked.http)},
        deadline_{owner_->system_.now() + search_patience} {}

  void begin() {
    if (auto home = forwarded_ ? std::nullopt : owner_->last_found(wanted_))
      send_to(*home);
    else
      inquire();
  }

private:
  void send_to(const contact& home) {
    last_tried_ = home.process;
    owner_->courier_->forward(home, job_, [self = shared_from_this()](delivery how) {
      if (how == delivery::answered)
        return;
      self->wanted_.unreachable = how == delivery::unreachable ? self->last_tried_ : "";
      self->inquire();
    });
  }

  void inquire() {
    if (owner_->open_inquiries_ >= most_open_inquiries)
      return give_up("too many requests wait for the shared engine");
    ++owner_->open_inquiries_;
    owner_->directory_.send(
        locate_home{wanted_, [self = shared_from_this()](expected<whereabouts> found) {
                      --self->owner_->open_inquiries_;
                      if (!found)
                        self->give_up("the shared engine cannot say which replica has to serve it");
                      else if (found->elsewhere)
                        self->follow(*found->elsewhere);
                      else
                        self->here_(std::move(found->adopted));
                    }});
  }

  void follow(const contact& home) {
    auto& system = owner_->system_;
    if (forwarded_)
      return refuse(*job_->asked.http, misdirected, "this session is at another replica");
    if (system.now() >= deadline_) {
      log::warning("the replica {} is alive but does not answer at {}; see MCP_REPLICA_URL",
                   home.process, home.url);
      return give_up("the replica that has to serve it cannot be reached");
    }
    owner_->remember(wanted_, home.process);
    if (home.process != last_tried_)
      return send_to(home);
    system.wake_at(system.now() + retry_pause,
                   [self = shared_from_this(), home] { self->send_to(home); });
  }

  void give_up(std::string_view why) {
    refuse(*job_->asked.http, 503,
           fmt::format("This request did not run, because {}. Send it again shortly.", why));
  }

  std::shared_ptr<home_finder> owner_;
  std::shared_ptr<const errand> job_;
  inquiry wanted_;
  callback<std::optional<stored_session>> here_;

  /// Such a request makes no second hop.
  bool forwarded_;
  instant deadline_;
  std::string last_tried_;
};

home_finder::home_finder(runtime& system, const serving::seal& seal, directory_actor directory,
                         published<contact_list> contacts)
    : system_{system},
      directory_{std::move(directory)},
      contacts_{std::move(contacts)},
      courier_{std::make_shared<courier>(system, seal, contacts_)} {}

void home_finder::find(errand job, inquiry wanted, callback<std::optional<stored_session>> here) {
  std::make_shared<search>(shared_from_this(), std::move(job), std::move(wanted), std::move(here))
      ->begin();
}

std::optional<contact> home_finder::last_found(const inquiry& wanted) {
  auto alive = contacts_.get();
  std::lock_guard lock{mutex_};
  auto moved = homes_.find(wanted.session);
  auto found = alive->find(moved == homes_.end() ? wanted.origin : moved->second);
  return found == alive->end() ? std::nullopt : std::optional{found->second};
}

void home_finder::remember(const inquiry& wanted, const std::string& home) {
  std::lock_guard lock{mutex_};
  if (homes_.size() >= most_remembered_homes)
    homes_.clear();
  if (home == wanted.origin)
    homes_.erase(wanted.session);
  else
    homes_[wanted.session] = home;
}

} // namespace graph_os::http::replicas
