#include "actors/results/results.hpp"

#include "actors/results/paging/store.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace {

class results_state : public actor_state<results_actor> {
public:
  static constexpr std::string_view kind = "results";

  results_state(actor_context context, storage::engine_ptr engine, results::shelf_limits limits,
                size_t inline_bytes)
      : actor_state{std::move(context)},
        shelf_{std::move(engine), std::move(limits)},
        inline_bytes_{inline_bytes} {}

  void handle(page_result& ask) {
    auto [reply, id] = results::store_result(shelf_, ask.owner->who, ask.whole,
                                             ask.request == page_result::of::resource,
                                             inline_bytes_, system().wall_time());
    bool stored = !id.empty();
    ask.reply.deliver(paged_result{std::move(reply), std::move(id)});
    if (stored && !expiry_set_)
      expire();
  }

  void handle(read_page& ask) {
    results::selection wanted{ask.result_id, ask.page, ask.search.value_or(""),
                              ask.pointer.value_or("")};
    ask.reply.deliver(
        results::read_result(shelf_, ask.reader->who, wanted, inline_bytes_, system().wall_time()));
    if (!expiry_set_)
      expire();
  }

  void handle(keep_text& ask) {
    results::contents text{{[&](const results::text_sink& take) { take(ask.text.text()); }},
                           ask.text.size(),
                           results::page_size(inline_bytes_),
                           true};
    auto stored =
        storage::attempt([&] { return shelf_.put(ask.owner->who, text, system().wall_time()); });
    ask.id.deliver(stored.and_then(
        [](const auto& put) { return put.transform([](const auto& one) { return one.id; }); }));
  }

  void handle(fetch_text& ask) {
    ask.text.deliver(storage::attempt([&] {
      std::string text;
      if (auto found = shelf_.find(ask.owner->who, ask.id, system().wall_time()))
        shelf_.read(*found, results::part::text, 1, found->pages_of(results::part::text),
                    [&](std::string_view page) { text += page; });
      return text;
    }));
  }

  void handle(release_texts& ask) {
    ask.released.deliver(storage::attempt([&] {
      for (const auto& id : ask.ids)
        shelf_.release(id);
    }));
    expire();
  }

private:
  /// Sleeps until the next result expires. After a failure the next request tries again.
  void expire() {
    auto now = system().wall_time();
    auto next = storage::attempt([&] { return shelf_.expire(now); }).value_or(std::nullopt);
    expiry_set_ = next.has_value();
    if (next)
      expiry_ = after(*next - now, [this] { expire(); });
  }

  results::shelf shelf_;
  size_t inline_bytes_;
  bool expiry_set_ = false;
  timer expiry_;
};

constexpr std::string_view read_result_schema =
    R"({"type":"object","properties":{"result_id":{"type":"string"},)"
    R"("page":{"type":"integer","minimum":1,"default":1},)"
    R"("search":{"type":"string","maxLength":1000,"description":"Only lines with this text"},)"
    R"("pointer":{"type":"string","maxLength":1000,"description":"JSON Pointer, like /rows/0"}},)"
    R"("required":["result_id"],"additionalProperties":false})";

read_page to_read_page(builtin_call call) {
  auto text = [&](std::string_view name) {
    return std::string{string_member(call.arguments, name)};
  };
  const auto& page = member(call.arguments, "page");
  // The schema lets any whole number through, 1e300 too.
  constexpr double past_any_page = 1e15;
  auto number = page.is_number() ? std::clamp(page.get<double>(), 0.0, past_any_page) : 1;
  return {call.caller,    text("result_id"), static_cast<size_t>(number),
          text("search"), text("pointer"),   std::move(call.reply)};
}

} // namespace

results_actor start_results(runtime& system, const config::settings& values,
                            storage::engine_ptr engine) {
  results::shelf_limits limits{values.result_ttl, values.result_quota_bytes,
                               values.result_total_bytes, values.state_folder};
  return pool_of<results_actor>(values.actor_storage_pool, [&] {
    return spawn<results_state>(system, placement::own_thread, engine, limits,
                                values.result_inline_bytes);
  });
}

builtin_list result_tools(results_actor results) {
  return {{
      .name = "read_result",
      .description = "Read a page of a large stored result, search its lines, or take a part of "
                     "its JSON.",
      .input_schema = std::string{read_result_schema},
      .resident = true,
      .pages_itself = true,
      .handler = [results](builtin_call call) { results.send(to_read_page(std::move(call))); },
  }};
}

} // namespace graph_os
