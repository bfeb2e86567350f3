#include "config/base/text.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/settings/json_edit.hpp"
#include "config/settings/lenient_json.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {
namespace {

void check_words(const std::string& message) {
  require(printable(message) == message, "a message is safe in a terminal");
}

void check_value(std::string_view key, const std::string& value) {
  auto kept = config::fill_placeholders(
      value, [](const config::placeholder& part) { return std::string{part.text}; });
  require(kept == value, "placeholders lie side by side within their value");
  for (auto credential : config::literal_credentials(key, value))
    require(value.contains(credential), "a credential is a part of its value");
}

void check_entry(config::child_entry entry) {
  check_words(entry.problem);
  std::ranges::for_each(entry.warnings, check_words);
  config::for_each_value(entry.target, check_value);
  if (!entry.usable())
    return;
  require(entry.target.command.empty() != entry.target.url.empty() &&
              entry.is_stdio() == entry.target.url.empty(),
          "a usable entry is reached in one way");
  require(entry.max_concurrency > 0 && entry.max_connections > 0 && entry.pool_size > 0 &&
              entry.call_timeout.count() > 0 && entry.queue_timeout.count() >= 0,
          "a usable entry can take a call");
}

void check_edit(std::string_view text, json before) {
  const std::string name = "added by the edit";
  if (!before.is_object() || before.contains(name))
    return;
  auto edited = config::append_json(text, {}, dump(name) + ": [\n1]");
  before[name] = json::array({1});
  require(edited && config::parse_lenient(*edited) == before, "an edit changes nothing else");
}

} // namespace

void catalog(std::string_view input) {
  static const auto values = config::default_settings("/nonexistent");
  auto document = config::parse_lenient(input);
  if (!document)
    return check_words(document.error().message);
  auto strict = json::parse(input, nullptr, false);
  require(strict.is_discarded() || strict == *document, "plain JSON means what it says");
  check_edit(input, *document);

  auto read = config::parse_catalog(input, values);
  auto resaved = config::parse_catalog(
      fmt::format("\xEF\xBB\xBF// saved\r\n{} /* again */\r\n", dump(*document, 1)), values);
  require(read ? resaved == *read : !resaved, "a catalog is the same however it is saved");
  if (!read)
    return check_words(read.error().message);
  std::ranges::for_each(read->warnings, check_words);
  std::ranges::for_each(read->entries, check_entry);
}

} // namespace graph_os::fuzz
