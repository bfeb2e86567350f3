#include "config/settings/values.hpp"

#include <fmt/format.h>
#include <array>
#include <charconv>
#include <cmath>

#include "config/base/text.hpp"
#include "config/settings/lenient_json.hpp"

namespace graph_os::config {
namespace {

/// Ten years: longer would overflow a clock.
constexpr double longest_seconds = 315'360'000;
constexpr double largest_count = 1e15;

std::string word_of(const json& value) {
  return lower(trim(read_text(value).value_or("")));
}

std::optional<double> number_up_to(std::string_view text, double most) {
  double number = 0;
  auto [end, cause] = std::from_chars(text.begin(), text.end(), number);
  if (cause != std::errc{} || end != text.end() || !(number >= 0 && number <= most))
    return std::nullopt;
  return number;
}

/// Reads JSON text that stands for a list or an object, as a variable has to hold them.
expected<json> unwrapped(const json& value, char opener) {
  if (value.is_string() && trim(value.get_ref<const std::string&>()).starts_with(opener))
    return parse_lenient(value.get_ref<const std::string&>())
        .transform_error(
            [](const error& cause) { return error{"is not valid JSON: " + cause.message}; });
  return expected<json>{std::in_place, value};
}

} // namespace

std::string folded(std::string_view name) {
  auto result = lower(name);
  std::erase_if(result, [](char c) { return c == '-' || c == '_'; });
  return result;
}

std::string to_upper(std::string text) {
  for (auto& c : text)
    c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

expected<std::string> read_text(const json& value) {
  if (value.is_number() || value.is_boolean())
    return dump(value);
  if (!value.is_string())
    return fail("must be text");
  if (value.get_ref<const std::string&>().contains('\0'))
    return fail("must not hold a NUL character");
  return value.get<std::string>();
}

expected<std::string> read_exact_text(const json& value) {
  if (value.is_number_float())
    return fail("must be in quotes, so that its digits stay as they are");
  return read_text(value);
}

expected<bool> read_switch(const json& value) {
  auto word = word_of(value);
  if (word == "true" || word == "yes" || word == "on" || word == "1")
    return true;
  if (word == "false" || word == "no" || word == "off" || word == "0")
    return false;
  return fail("must be true or false");
}

expected<size_t> read_count(const json& value) {
  auto word = word_of(value);
  auto number = number_up_to(word, largest_count);
  // Much of the world writes a thousand as 1.000.
  bool grouped = value.is_string() && word.ends_with(".000");
  if (!number || *number != std::floor(*number) || grouped)
    return fail("must be a whole number, 0 or more, with no separators");
  return static_cast<size_t>(*number);
}

expected<size_t> read_positive(const json& value) {
  if (auto count = read_count(value); count && *count > 0)
    return count;
  return fail("must be a whole number, 1 or more, with no separators");
}

expected<size_t> read_bytes(const json& value) {
  auto word = word_of(value);
  size_t unit = 1;
  for (auto [suffix, shift] : {std::pair{"kib", 10}, {"mib", 20}, {"gib", 30}}) {
    if (word.ends_with(suffix)) {
      unit = size_t{1} << shift;
      word.resize(word.size() - 3);
      break;
    }
  }
  auto count = read_positive(word);
  if (!count || *count > static_cast<size_t>(largest_count) / unit)
    return fail("must be a number of bytes, such as 65536 or \"64 MiB\"");
  return *count * unit;
}

expected<duration> read_seconds(const json& value) {
  auto number = number_up_to(word_of(value), longest_seconds);
  if (!number)
    return fail("must be a number of seconds with no unit, such as 30 or 0.5, up to ten years");
  return std::chrono::round<duration>(std::chrono::duration<double>{*number});
}

expected<duration> read_positive_seconds(const json& value) {
  auto seconds = read_seconds(value);
  if (seconds && *seconds == duration::zero())
    return fail("must be more than 0 seconds");
  return seconds;
}

expected<std::vector<std::string>> read_list(const json& value) {
  auto list = unwrapped(value, '[');
  if (!list)
    return fail(list.error());
  std::vector<std::string> items;
  if (list->is_string()) {
    for (auto item : split(list->get_ref<const std::string&>(), ", \t\r\n"))
      items.emplace_back(item);
    return items;
  }
  if (!list->is_array())
    return fail("must be a list of strings");
  for (const auto& item : *list) {
    auto text = read_text(item);
    if (!text)
      return fail("must be a list of strings");
    items.emplace_back(trim(*text));
  }
  return items;
}

expected<json> read_object(const json& value) {
  auto object = unwrapped(value, '{');
  if (object && !object->is_object())
    return fail("must be a JSON object");
  return object;
}

expected<string_map> read_text_map(const json& value) {
  auto object = read_object(value);
  if (!object)
    return fail(object.error());
  string_map map;
  for (const auto& [key, item] : object->items())
    if (auto stored = store(map[key], read_exact_text(item)); !stored)
      return fail("has \"{}\", which {}", printable(key), stored.error().message);
  return map;
}

expected<scope_set> read_scopes(const json& value) {
  auto names = read_list(value);
  if (!names)
    return fail(names.error());
  scope_set scopes;
  for (const auto& name : *names) {
    auto known = parse_scope(lower(name));
    if (!known)
      return fail(
          "has the unknown scope \"{}\"; ours are read, write, file, audit, admin and "
          "approve",
          printable(shortened(name, 40)));
    scopes.add(*known);
  }
  return scopes;
}

expected<oauth_client> read_oauth_client(const json& value) {
  constexpr std::array<std::string_view, 7> keys{"token_url",       "client_id", "client_secret",
                                                 "scope",           "audience",  "extra_params",
                                                 "token_auth_style"};
  constexpr std::array<std::string_view, 6> styles{
      "basic", "body", "header", "post", "client_secret_basic", "client_secret_post"};
  std::vector<std::string> unknown;
  auto members = read_object(value).and_then(
      [&](const json& object) { return known_members(object, keys, unknown); });
  if (!members)
    return fail(members.error());
  if (!unknown.empty())
    return fail("has the unknown key \"{}\"; it takes {}", unknown.front(), fmt::join(keys, ", "));

  oauth_client client;
  std::map<std::string_view, std::string*> texts{{"token_url", &client.token_url},
                                                 {"client_id", &client.client_id},
                                                 {"client_secret", &client.client_secret},
                                                 {"audience", &client.audience}};
  for (const auto& [key, item] : members->items()) {
    expected<void> stored;
    if (key == "extra_params")
      stored = store(client.extra_params, read_text_map(item));
    else if (key == "token_auth_style")
      stored = read_choice(item, styles).transform([&](size_t index) {
        client.token_auth_style = styles[index % 2];
      });
    else if (key == "scope")
      stored = read_list(item).transform(
          [&](const auto& names) { client.scope = fmt::to_string(fmt::join(names, " ")); });
    else
      stored = store(*texts.at(key), read_text(item));
    if (!stored)
      return fail("has \"{}\", which {}", key, stored.error().message);
  }
  return client;
}

expected<size_t> read_choice(const json& value, std::span<const std::string_view> names) {
  auto word = folded(word_of(value));
  for (size_t i = 0; i < names.size(); ++i)
    if (folded(names[i]) == word)
      return i;
  return fail("must be one of {}", fmt::join(names, ", "));
}

expected<json> known_members(const json& object, std::span<const std::string_view> known,
                             std::vector<std::string>& unknown) {
  auto members = json::object();
  for (const auto& [key, value] : object.items()) {
    auto near = nearest(trim(key), known, 2);
    if (near.empty())
      unknown.push_back(printable(shortened(key, 80)));
    else if (lower(near.front()) != lower(trim(key)))
      return fail("has the unknown key \"{}\"; did you mean \"{}\"?", printable(key), near.front());
    else if (!value.is_null() && !members.emplace(near.front(), value).second)
      return fail("has the key \"{}\" twice", near.front());
  }
  return members;
}

} // namespace graph_os::config
