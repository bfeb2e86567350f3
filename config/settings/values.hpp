#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/base/error.hpp"
#include "config/base/json.hpp"
#include "config/settings/settings.hpp"

/// Typed values from JSON as people write it, or from a variable's text. An error continues a
/// sentence that starts with the key, and never quotes the value.
namespace graph_os::config {

/// A string, or a number or boolean as it is spelled.
expected<std::string> read_text(const json& value);

/// `read_text`, but not of a fraction: 3.10 would come out as 3.1.
expected<std::string> read_exact_text(const json& value);

expected<bool> read_switch(const json& value);
expected<size_t> read_count(const json& value);
expected<size_t> read_positive(const json& value);

/// A positive count, which may end in KiB, MiB or GiB.
expected<size_t> read_bytes(const json& value);

expected<duration> read_seconds(const json& value);
expected<duration> read_positive_seconds(const json& value);

/// An array, its JSON text, or text separated by commas or spaces.
expected<std::vector<std::string>> read_list(const json& value);

/// An object or its JSON text.
expected<json> read_object(const json& value);

expected<string_map> read_text_map(const json& value);
expected<scope_set> read_scopes(const json& value);
expected<oauth_client> read_oauth_client(const json& value);

/// The index in `names` of the value, whatever its letter case, dashes and underscores.
expected<size_t> read_choice(const json& value, std::span<const std::string_view> names);

template <class Enum>
expected<Enum> read_enum(const json& value, std::span<const std::string_view> names) {
  return read_choice(value, names).transform([](size_t index) { return static_cast<Enum>(index); });
}

/// The members of `object` under their spelling in `known`, whatever their letter case. A key one
/// or two letters off a known one is an error; other unknown keys are added to `unknown`.
expected<json> known_members(const json& object, std::span<const std::string_view> known,
                             std::vector<std::string>& unknown);

/// Moves a value that was read into `field`.
template <class Field, class Value>
expected<void> store(Field& field, expected<Value> value) {
  if (!value)
    return fail(value.error());
  field = std::move(*value);
  return {};
}

/// `name` in lower case, without dashes and underscores.
std::string folded(std::string_view name);

/// ASCII letters in upper case.
std::string to_upper(std::string text);

} // namespace graph_os::config
