#include "actors/protocol/batch.hpp"

namespace graph_os::rpc {

std::expected<std::vector<std::expected<message, rejection>>, rejection> read_batch(
    const wire::payload& text) {
  constexpr size_t largest_batch = 1000;
  auto refuse = [](std::string_view why) {
    return std::unexpected{rejection{"", make_failure(invalid_request, why)}};
  };
  auto elements = wire::elements(text.text());
  if (elements.empty() || elements.size() > largest_batch)
    return refuse(fmt::format("Invalid request: a batch holds 1 to {} messages", largest_batch));
  std::vector<std::expected<message, rejection>> messages;
  for (auto element : elements)
    if (const auto& one = messages.emplace_back(read(text.part(element)));
        one && one->method == "initialize")
      return refuse("Invalid request: initialize cannot be part of a batch");
  return messages;
}

void batch_response::add(std::string response) {
  std::lock_guard lock{mutex_};
  if (!response.empty())
    responses_.push_back(std::move(response));
}

} // namespace graph_os::rpc
