#include "tests/fuzz/engine/engine.hpp"

#include <sys/time.h>
#include <csignal>
#include <random>

#include "config/base/json.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace graph_os::fuzz {
namespace {

constexpr time_t most_seconds_an_input = 10;

void collect(json& value, std::vector<json*>& parts) {
  parts.push_back(&value);
  if (value.is_structured())
    for (auto& inner : value)
      collect(inner, parts);
}

json& any_part(json& whole, std::minstd_rand& random) {
  std::vector<json*> parts;
  collect(whole, parts);
  return *parts[random() % parts.size()];
}

std::string mutated(std::string text) {
  auto size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), std::max<size_t>(size, 1),
                               text.size()));
  return text;
}

/// Changes one part of `whole`, mostly by grafting on a part of `donor`.
void mutate_tree(json& whole, json& donor, std::minstd_rand& random) {
  json graft = any_part(donor, random);
  auto& part = any_part(whole, random);
  if (random() % 4 == 0)
    part = graft;
  else if (part.is_structured() && !part.empty() && random() % 4 == 0)
    part.erase(std::next(part.begin(), static_cast<ptrdiff_t>(random() % part.size())));
  else if (part.is_array())
    part.push_back(graft);
  else if (part.is_object())
    part.update(graft.is_object() ? graft : json{{mutated(""), graft}});
  else if (part.is_string())
    part = mutated(part);
  else if (auto scalar = json::parse(mutated(dump(part)), nullptr, false); !scalar.is_discarded())
    part = scalar;
}

} // namespace

void run_watched(void (*target)(std::string_view), std::string_view input) {
  itimerval watchdog{.it_value = {.tv_sec = most_seconds_an_input}};
  setitimer(ITIMER_PROF, &watchdog, nullptr);
  target(input);
  watchdog = {};
  setitimer(ITIMER_PROF, &watchdog, nullptr);
}

} // namespace graph_os::fuzz

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  std::signal(SIGPROF, [](int) { std::abort(); });
  // At the soft limit on CPU time, libFuzzer is asked to report and leave.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

/// Changes to bytes seldom leave JSON whole, so half the changes to JSON are made to its tree.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using graph_os::json;
  static json donor;
  std::minstd_rand random{seed};
  auto whole = random() % 2 == 0 ? json::parse(data, data + size, nullptr, false) : json{};
  if (whole.is_structured()) {
    graph_os::fuzz::mutate_tree(whole, donor, random);
    auto text = graph_os::dump(whole);
    // The next few calls bring this same input.
    if (random() % 16 == 0)
      donor = std::move(whole);
    if (text.size() <= max_size)
      return std::copy(text.begin(), text.end(), data) - data;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
