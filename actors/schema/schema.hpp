#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/base/error.hpp"
#include "config/base/json.hpp"

namespace graph_os {

namespace validation {
struct program;
}

/// A compiled JSON Schema: 2020-12, or the draft that its `$schema` names.
class schema {
public:
  /// Fails, naming the place, when `source` is no schema, is too large or refers to another
  /// document.
  static expected<std::shared_ptr<const schema>> compile(const json& source);

  explicit schema(std::unique_ptr<const validation::program> program);
  ~schema();

  /// Nothing when `arguments` are valid; otherwise what is wrong, in words that let a model mend
  /// the call. Any thread may call this. A binary value, which JSON text cannot hold, stands for
  /// one that is not known yet and fits any schema.
  std::optional<std::string> check(const json& arguments) const;

private:
  std::unique_ptr<const validation::program> program_;
};

} // namespace graph_os
