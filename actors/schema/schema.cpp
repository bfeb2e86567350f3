#include "actors/schema/schema.hpp"

#include "actors/schema/evaluator.hpp"
#include "actors/schema/explain.hpp"

namespace graph_os {

expected<std::shared_ptr<const schema>> schema::compile(const json& source) {
  auto compiled = validation::compile(source);
  if (!compiled)
    return fail(compiled.error());
  return std::make_shared<const schema>(
      std::make_unique<const validation::program>(std::move(*compiled)));
}

schema::schema(std::unique_ptr<const validation::program> program) : program_{std::move(program)} {}

schema::~schema() = default;

std::optional<std::string> schema::check(const json& arguments) const {
  auto verdict = validation::evaluate(*program_, arguments);
  if (verdict == validation::verdict::valid)
    return std::nullopt;
  if (verdict == validation::verdict::too_costly)
    return "- arguments: checking them against the tool's schema takes too much work. Send "
           "smaller or less deeply nested values.";
  return validation::explain(*program_, arguments);
}

} // namespace graph_os
