// A task's course: its stages in order, and how it ends.

#include "actors/tasks/runner.hpp"

#include "actors/tasks/views.hpp"
#include "config/base/crypto.hpp"
#include "config/base/log.hpp"

namespace graph_os::tasks {
namespace {

/// Reads go out in runs of this many, between which progress is stored and orders are read.
constexpr size_t reads_per_run = 2000;
constexpr size_t widest_fan_out = 64;

} // namespace

runner::runner(actor_context context, std::string id, std::string tenure, task_keeper keeper,
               std::shared_ptr<const task_services> services, size_t largest_output)
    : actor_state{std::move(context)},
      id_{std::move(id)},
      tenure_{std::move(tenure)},
      keeper_{std::move(keeper)},
      services_{std::move(services)},
      largest_output_{largest_output},
      session_{services_->sessions->open(services_->sessions->session_id())},
      work_{run()} {
  work_.start();
}

runner::~runner() {
  session_.send(end_session{[session = session_](const expected<void>&) {}});
}

step<bool> runner::run() {
  try {
    std::optional<ending> early;
    try {
      co_await run_stages();
    } catch (const ending& cause) {
      early = cause;
    }
    if (early)
      co_await end_early(*early);
  } catch (const leaving&) {
    log::info("task {} is left for the next process that serves", id_);
  } catch (const std::exception& cause) {
    log::error("task {} cannot go on: {}", id_, cause.what());
  }
  keeper_.send(task_left{id_, self()});
  co_return true;
}

step<bool> runner::run_stages() {
  std::function<std::optional<loaded_task>(task_store&)> load = [id = id_](task_store& store) {
    return store.load(id);
  };
  auto task = co_await stored(load);
  state_ = std::move(task.state);
  orders_ = std::move(task.asked);
  results_ = std::move(task.results);
  auto read = [text = task.plan] { return read_plan(text); };
  auto whole = co_await aside<plan>(*this, read);
  plan_ = std::move(whole.value());
  if (state_.ended())
    co_return true;
  // What it waited for may have come meanwhile.
  state_.status = "running";
  note(state_.stages.front().status == "pending" ? "The task starts."
                                                 : "The task goes on after a restart.");
  while (state_.current < plan_.stages.size()) {
    obey_orders();
    co_await prepare_calls();
    if (current().approved_by.empty())
      co_await await_approval();
    if (current().started.empty())
      current().started = to_rfc3339(system().wall_time());
    if (current().tier == to_string(tier::read))
      co_await make_reads();
    else
      co_await make_writes();
    co_await store_output();
    current().status = "completed";
    co_await add_card(state_.current);
    note("The stage is completed.");
    calls_.clear();
    results_.clear();
    if (++state_.current == plan_.stages.size())
      state_.status = "completed";
    co_await save();
  }
  co_return true;
}

step<expected<std::string>> runner::ask_results(
    const std::function<void(answer<std::string>)>& send) {
  auto text = co_await ask<std::string>(*this, send);
  if (!text) {
    co_await await_store();
    text = co_await ask<std::string>(*this, send);
  }
  co_return text;
}

step<bool> runner::prepare_calls() {
  outputs earlier;
  for (auto index : planned().sources) {
    const auto& source = state_.stages[index];
    std::function fetch = [&](answer<std::string> reply) {
      services_->results.send(fetch_text{orders_.submitter, source.result_id, std::move(reply)});
    };
    auto text = co_await ask_results(fetch);
    if (!text || text->empty())
      throw ending{"failed", fmt::format("The result of {} cannot be read.", source.name)};
    earlier.emplace(source.name, wire::payload{std::move(*text)});
  }
  auto expand = [one = planned(), earlier] { return calls_of(one, &earlier); };
  auto calls = co_await aside<std::vector<wire::payload>>(*this, expand);
  if (!calls)
    throw ending{"failed", fmt::format("Its arguments cannot be made: {}.", calls.error().message)};
  calls_ = std::move(*calls);
  current().calls = calls_.size();
  current().calls_done = results_.size();
  co_return true;
}

step<std::optional<mishap>> runner::make_calls(size_t first, size_t count, size_t width) {
  run_stage terms{
      .caller = orders_.submitter,
      .task_id = id_,
      .tool = planned().tool,
      .tier = parse_tier(current().tier).value(),
      .fingerprint = current().fingerprint,
      .consent = {confirmation::confirmed, current().approval_id, current().approved_by}};
  results_.resize(std::max(results_.size(), first + count));
  call_batch batch{*this,
                   session_,
                   terms,
                   std::span{calls_}.subspan(first, count),
                   std::span{results_}.subspan(first, count),
                   turned_away_since_};
  auto stop = [this] {
    return orders_.cancel || (halt_ && !halt_->let_finish) ||
           system().wall_time() >= orders_.authority_until;
  };
  auto ended = co_await ask<std::optional<mishap>>(*this, [&](answer<std::optional<mishap>> done) {
    batch.run(width, largest_output_ - std::min(largest_output_, current().result_bytes), stop,
              std::move(done));
  });
  auto& done = current().calls_done;
  while (done < results_.size() && !results_[done].empty())
    ++done;
  current().result_bytes += batch.bytes();
  co_return ended.value();
}

step<bool> runner::make_reads() {
  auto catalog = services_->snapshots.get();
  const auto* server = catalog->find_server(current().server);
  auto width =
      server ? std::min(server->entry->max_concurrency * server->entry->pool_size, widest_fan_out)
             : 4;
  current().result_bytes = 0;
  for (auto& done = current().calls_done; done < calls_.size();) {
    co_await await_authority();
    current().status = "running";
    co_await save();
    obey_orders();
    auto stopped = co_await make_calls(done, std::min(reads_per_run, calls_.size() - done), width);
    obey_orders();
    if (stopped)
      throw ending{"failed", stopped->message};
  }
  co_return true;
}

// The mark is on the disk before the call goes out, and is taken off together with its result.
step<bool> runner::make_writes() {
  for (auto& done = current().calls_done; done < calls_.size();) {
    if (state_.write_in_flight) {
      co_await await_verdict_on_unknown_write();
      continue;
    }
    co_await await_authority();
    obey_orders();
    current().status = "running";
    state_.write_in_flight = true;
    co_await save();
    auto index = done;
    auto stopped = co_await make_calls(index, 1, 1);
    state_.write_in_flight = stopped && stopped->effect_unknown;
    change_.result = results_[index];
    results_.resize(done);
    if (stopped && !stopped->effect_unknown)
      throw ending{"failed", stopped->message};
    if (stopped)
      note(stopped->message);
    co_await save();
  }
  co_return true;
}

step<bool> runner::store_output() {
  struct output {
    wire::payload text;
    std::string sha256;
  };
  auto join = [results = results_, many = !planned().for_each.empty()]() -> expected<output> {
    std::vector<std::string_view> texts;
    texts.reserve(results.size());
    for (const auto& result : results)
      texts.push_back(result.empty() ? "null" : result.text());
    auto text = many ? wire::payload{wire::array_of(texts)} : results.at(0);
    return output{text, sha256_hex(text.text())};
  };
  auto whole = co_await aside<output>(*this, join);
  std::function keep = [&](answer<std::string> reply) {
    services_->results.send(keep_text{orders_.submitter, whole.value().text, std::move(reply)});
  };
  auto id = co_await ask_results(keep);
  if (!id) {
    results_.clear();
    throw ending{"failed",
                 fmt::format("It ran, but its result cannot be stored: {}.", id.error().message)};
  }
  current().result_id = *id;
  current().result_bytes = whole->text.size();
  current().result_sha256 = whole->sha256;
  co_return true;
}

step<bool> runner::add_card(size_t index) {
  auto write = [one = plan_.stages[index], done = state_.stages[index], now = system().wall_time(),
                calls = index == state_.current
                            ? calls_
                            : std::vector<wire::payload>{}]() -> expected<std::string> {
    return decision_card(
        one, done, calls.empty() ? std::string{one.arguments.text()} : inputs_of(one, calls), now);
  };
  auto card = co_await aside<std::string>(*this, write);
  change_.cards[index] = card.value();
  co_return true;
}

step<bool> runner::end_early(ending cause) {
  if (proposal_)
    services_->approvals.send(form_accepted{proposal_});
  stop_waiting(cause.why);
  try {
    if (std::any_of(results_.begin(), results_.end(),
                    [](const auto& result) { return !result.empty(); }))
      co_await store_output();
  } catch (const ending& unstored) {
    note(unstored.why);
  }
  current().status = state_.write_in_flight ? "unknown" : cause.status;
  current().error = cause.why;
  for (auto index = state_.current; index < state_.stages.size(); ++index) {
    if (index > state_.current)
      state_.stages[index].status = "not_run";
    co_await add_card(index);
  }
  state_.status = cause.status;
  co_return co_await save();
}

} // namespace graph_os::tasks
