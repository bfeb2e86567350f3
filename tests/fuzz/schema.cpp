#include "actors/protocol/tokens.hpp"
#include "actors/schema/evaluator.hpp"
#include "actors/schema/explain.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {
namespace {

using validation::verdict;

void check_explanation(const validation::program& compiled, const json& value) {
  auto words = validation::explain(compiled, value);
  require(words.starts_with("- ") && wire::is_utf8(words), "a refusal is explained in UTF-8");
}

/// `source` must give the same verdicts as a part of other schemas as it does alone.
void check_wrapped(const json& source, const json& values, const std::vector<verdict>& alone) {
  auto negated = validation::compile({{"not", source}});
  auto nested = validation::compile({{"items", {{"anyOf", json::array({false, source})}}}});
  for (size_t i = 0; negated && nested && i < values.size(); ++i) {
    if (alone[i] == verdict::too_costly)
      continue;
    require(evaluate(*negated, values[i]) != alone[i], "`not` turns the verdict round");
    auto within = evaluate(*nested, json::array({values[i]}));
    require(within == alone[i] || within == verdict::too_costly, "nesting keeps the verdict");
  }
}

} // namespace

void schema(std::string_view input) {
  auto values = json::parse(input, nullptr, false);
  if (!values.is_array() || values.empty())
    return;
  const auto& source = values[0];
  auto compiled = validation::compile(source);
  if (!compiled)
    return require(wire::is_utf8(compiled.error().message), "an error is UTF-8");
  std::vector<verdict> verdicts;
  for (const auto& value : values) {
    if (verdicts.emplace_back(evaluate(*compiled, value)) == verdict::invalid)
      check_explanation(*compiled, value);
    // Each such value takes a whole budget.
    if (verdicts.back() == verdict::too_costly)
      return;
  }
  // References and dialects depend on where a schema stands.
  if (!dump(source).contains("\"$"))
    check_wrapped(source, values, verdicts);
}

} // namespace graph_os::fuzz
