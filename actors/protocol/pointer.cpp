#include "actors/protocol/pointer.hpp"

#include "actors/protocol/tokens.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"

namespace graph_os::wire {
namespace {

constexpr size_t most_named_key_bytes = 600;

std::string unescaped_step(std::string_view step) {
  std::string name;
  for (size_t i = 0; i < step.size(); ++i) {
    bool escape = step[i] == '~' && i + 1 < step.size() && (step[i + 1] | 1) == '1';
    name += !escape ? step[i] : step[++i] == '0' ? '~' : '/';
  }
  return name;
}

expected<std::string_view> step_into(std::string_view value, const std::string& name) {
  if (is_array(value)) {
    auto items = elements(value);
    auto index = to_integer(name).value_or(-1);
    if (index >= 0 && index < std::ssize(items))
      return items[index];
    return fail("an array of {} items, counted from 0", items.size());
  }
  if (!is_object(value))
    return fail("a single value");
  object members{value};
  if (auto found = members[name]; !found.empty())
    return found;
  std::string keys;
  for (auto at = members.begin(); at != members.end() && keys.size() <= most_named_key_bytes; ++at)
    keys.append(keys.empty() ? "" : ", ").append(utf8_prefix(at->key, most_named_key_bytes));
  return fail("an object with the keys [{}]", shortened(keys, most_named_key_bytes));
}

} // namespace

expected<std::string_view> resolve_pointer(std::string_view document, std::string_view pointer) {
  pointer.remove_prefix(pointer.starts_with("#/") ? 2 : pointer.starts_with('/') ? 1 : 0);
  auto value = trim(document);
  for (size_t from = 0; !pointer.empty() && from <= pointer.size();) {
    auto step = pointer.substr(from, pointer.find('/', from) - from);
    auto inner = step_into(value, unescaped_step(step));
    if (!inner)
      return fail("there is no {} in /{}, which is {}", quote(step),
                  pointer.substr(0, from > 0 ? from - 1 : 0), inner.error().message);
    value = *inner;
    from += step.size() + 1;
  }
  return value;
}

std::string compact(std::string_view value) {
  std::string out;
  out.reserve(value.size());
  for (const char* at = value.begin(); at != value.end();) {
    const char* next = *at == '"' ? string_end(at, value.end()) : at + 1;
    if (static_cast<unsigned char>(*at) > ' ')
      out.append(at, next);
    at = next;
  }
  return out;
}

} // namespace graph_os::wire
