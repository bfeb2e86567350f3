#include "transports/upstream/oauth/challenge.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::upstream::oauth {
namespace {

void skip_any(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::string_view take_until(std::string_view& rest, std::string_view stops) {
  auto word = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(word.size());
  return word;
}

std::string take_value(std::string_view& rest) {
  if (!rest.starts_with('"'))
    return std::string{take_until(rest, " \t,")};
  std::string value;
  size_t at = 1;
  for (; at < rest.size() && rest[at] != '"'; ++at)
    value += rest[at] == '\\' && at + 1 < rest.size() ? rest[++at] : rest[at];
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return value;
}

bool is_plain(std::string_view text, std::string_view punctuation) {
  return !text.empty() && text.size() < 1024 &&
         std::ranges::all_of(
             text,
             [&](char c) {
               return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c);
             });
}

} // namespace

challenge parse_challenge(std::string_view header) {
  challenge found;
  bool bearer = false;
  for (skip_any(header, " \t,"); !header.empty(); skip_any(header, " \t,")) {
    auto name = lower(take_until(header, " \t,="));
    skip_any(header, " \t");
    if (!header.starts_with('=')) {
      bearer = name == "bearer";
      continue;
    }
    skip_any(header, "= \t");
    auto value = take_value(header);
    if (bearer && name == "error")
      found.error = std::move(value);
    else if (bearer && name == "scope")
      found.scope = std::move(value);
    else if (bearer && name == "resource_metadata")
      found.resource_metadata = std::move(value);
  }
  return found;
}

std::string login_command(std::string_view server, std::string_view scope) {
  auto command = fmt::format("graph-os login {}", is_plain(server, "._-") ? server : "SERVER");
  return is_plain(scope, " :/._-") ? fmt::format("{} --scope '{}'", command, scope) : command;
}

} // namespace graph_os::upstream::oauth
