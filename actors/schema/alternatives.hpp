#pragma once

#include "actors/schema/evaluator.hpp"

namespace graph_os::validation {

/// Given the faults that each alternative of an `anyOf` or `oneOf` found in `value`, those of the
/// alternative that the caller most likely meant. Where they all stumble over the type or the
/// choice of one value, that is a single fault which lists what would do.
std::vector<fault> faults_of_likeliest(std::vector<std::vector<fault>> attempts, const json& value);

} // namespace graph_os::validation
