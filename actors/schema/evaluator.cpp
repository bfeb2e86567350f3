#include "actors/schema/evaluator.hpp"

#include <algorithm>

#include "actors/schema/alternatives.hpp"
#include "actors/schema/values.hpp"
#include "config/base/text.hpp"

namespace graph_os::validation {
namespace {

/// Work is counted in steps of about one subschema applied to one value. Any arguments get the
/// first allowance; larger ones get more, in proportion to their weight.
constexpr int64_t first_allowance = 200'000;
constexpr int64_t steps_per_weight = 100;
constexpr int64_t most_steps = 100'000'000;
constexpr size_t max_nesting = 1024;

/// Which members or items, by position, a subschema has evaluated.
using marks = std::vector<bool>;

/// A value, and the way to it from the root.
struct place {
  const json& value;
  const place* parent = nullptr;
  const std::string* name = nullptr;
  size_t index = 0;
};

std::string path_to(const place& at) {
  if (at.parent == nullptr)
    return "";
  auto path = path_to(*at.parent);
  if (at.name == nullptr)
    return fmt::format("{}[{}]", path, at.index);
  return fmt::format("{}{}{}", path, path.empty() ? "" : ".", shortened(*at.name, 64));
}

/// A subschema being applied to a value. The chain of callers is the dynamic scope.
struct visit {
  const node& schema;
  const place& at;
  const visit* caller;
  marks* evaluated;

  /// Where faults go. Without it, the first fault ends the visit.
  std::vector<fault>* faults;
  size_t nesting;

  void mark(size_t position) const {
    if (evaluated != nullptr)
      (*evaluated)[position] = true;
  }
};

class evaluator {
public:
  evaluator(const program& schema, int64_t budget, size_t max_faults = 0)
      : program_{schema}, budget_{budget}, max_faults_{max_faults} {}

  verdict run(const json& value, std::vector<fault>* faults = nullptr) {
    place root{value};
    bool valid =
        enter(0, root, {program_.nodes[0], root, nullptr, nullptr, faults, 0}, nullptr, faults);
    if (budget_ < 0)
      return verdict::too_costly;
    return valid ? verdict::valid : verdict::invalid;
  }

private:
  bool apply(const visit& here) {
    if (here.nesting > max_nesting)
      budget_ = -1;
    if (--budget_ < 0)
      return false;
    if (here.at.value.is_binary())
      return true;
    auto types = types_of(here.at.value);
    if (types == null_type && here.schema.null_by_default)
      return true;
    if ((types & here.schema.types) == 0)
      return reject(here, nullptr);
    return go_through(here, program_.rules_of(here.schema),
                      [&](const rule& next) { return holds(next, here); });
  }

  /// Whether `test` holds for all of `range`. Goes on after a failure only to collect faults.
  template <class Range, class Test>
  bool go_through(const visit& here, const Range& range, Test test) {
    bool valid = true;
    for (const auto& element : range) {
      valid = --budget_ >= 0 && test(element) && valid;
      if (!valid && (here.faults == nullptr || here.faults->size() >= max_faults_ || budget_ < 0))
        break;
    }
    return valid;
  }

  /// Applies a subschema to `at`, and marks in `outer` what it evaluated.
  bool enter(uint32_t number, const place& at, const visit& from, marks* outer,
             std::vector<fault>* faults) {
    const auto& schema = program_.nodes[number];
    if ((outer == nullptr && !schema.has_unevaluated) || !at.value.is_structured())
      return apply({schema, at, &from, nullptr, faults, from.nesting + 1});
    marks own(at.value.size());
    budget_ -= static_cast<int64_t>(own.size());
    bool valid = apply({schema, at, &from, &own, faults, from.nesting + 1});
    for (size_t i = 0; outer != nullptr && (valid || faults != nullptr) && i < own.size(); ++i)
      (*outer)[i] = (*outer)[i] || own[i];
    return valid;
  }

  /// The value itself must meet the subschema.
  bool must(uint32_t number, const visit& here) {
    return number == none || enter(number, here.at, here, here.evaluated, here.faults);
  }

  /// Whether the value meets the subschema; it is no fault if not.
  bool meets(uint32_t number, const visit& here) {
    return enter(number, here.at, here, here.evaluated, nullptr);
  }

  /// A member or item must meet the subschema.
  bool part_must(uint32_t number, const place& part, const visit& here) {
    here.mark(part.index);
    return enter(number, part, here, nullptr, here.faults);
  }

  bool reject(const visit& here, const rule* broken, size_t count = 0, std::string_view name = {},
              const place* part = nullptr) {
    if (here.faults == nullptr)
      return false;
    const auto& at = part != nullptr ? *part : here.at;
    budget_ -= static_cast<int64_t>(10 * here.nesting);
    here.faults->push_back({.path = path_to(at),
                            .value = &at.value,
                            .holder = at.parent != nullptr ? &at.parent->value : nullptr,
                            .schema = &here.schema,
                            .broken = broken,
                            .name = name,
                            .types = here.schema.types,
                            .count = count});
    if (broken != nullptr && broken->kind == keyword::one_of_values)
      here.faults->back().choices = {broken};
    return false;
  }

  bool holds(const rule& next, const visit& here) {
    const auto& value = here.at.value;
    switch (next.kind) {
      case keyword::items:
        return !value.is_array() || check_items(next, here);
      case keyword::contains:
        return !value.is_array() || check_contains(next, here);
      case keyword::unique_items:
        return !value.is_array() || check_unique(next, here);
      case keyword::unevaluated_items:
        return !value.is_array() || check_unevaluated(next, here);
      case keyword::properties:
        return !value.is_object() || check_properties(next, here);
      case keyword::required:
        return !value.is_object() || check_required(next, here);
      case keyword::dependents:
        return !value.is_object() || check_dependents(next, here);
      case keyword::property_names:
        return !value.is_object() || check_names(next, here);
      case keyword::unevaluated_properties:
        return !value.is_object() || check_unevaluated(next, here);
      case keyword::all_of:
        return go_through(here, program_.entries_of(next),
                          [&](const entry& part) { return must(part.node, here); });
      case keyword::any_of:
      case keyword::one_of:
        return check_alternatives(next, here);
      case keyword::negation:
        return !enter(next.first, here.at, here, nullptr, nullptr) || reject(here, &next);
      case keyword::condition:
        return must(meets(next.first, here) ? next.count : next.extra, here);
      case keyword::reference:
        return must(next.first, here);
      case keyword::dynamic_reference:
        return must(dynamic_target(next, here), here);
      default:
        return accepts(next, value) || reject(here, &next);
    }
  }

  /// The rules that have no subschema.
  bool accepts(const rule& next, const json& value) {
    auto side = [&] { return compare(value, program_.constants[next.first], budget_); };
    switch (next.kind) {
      case keyword::one_of_values: {
        auto values = program_.constants_of(next);
        return std::binary_search(values.begin(), values.end(), value,
                                  [&](auto& a, auto& b) { return compare(a, b, budget_) < 0; });
      }
      case keyword::minimum:
        return !value.is_number() || side() >= 0;
      case keyword::maximum:
        return !value.is_number() || side() <= 0;
      case keyword::exclusive_minimum:
        return !value.is_number() || side() > 0;
      case keyword::exclusive_maximum:
        return !value.is_number() || side() < 0;
      case keyword::multiple_of:
        return !value.is_number() || is_multiple(value, program_.constants[next.first]);
      case keyword::min_length:
        return !value.is_string() || length_up_to(value, next.first) >= next.first;
      case keyword::max_length:
        return !value.is_string() || length_up_to(value, next.first) <= next.first;
      case keyword::min_items:
        return !value.is_array() || value.size() >= next.first;
      case keyword::max_items:
        return !value.is_array() || value.size() <= next.first;
      case keyword::min_properties:
        return !value.is_object() || value.size() >= next.first;
      case keyword::max_properties:
        return !value.is_object() || value.size() <= next.first;
      default:
        return !value.is_string() || matches(next.first, value.get_ref<const std::string&>());
    }
  }

  /// The length of a string, or some number above `bound` if it is longer.
  size_t length_up_to(const json& value, size_t bound) {
    auto start = std::string_view{value.get_ref<const std::string&>()}.substr(0, 4 * bound + 4);
    budget_ -= static_cast<int64_t>(start.size() / 16);
    return count_characters(start);
  }

  bool matches(uint32_t number, std::string_view text) {
    auto outcome = program_.patterns[number].search(text, budget_);
    if (outcome == pattern::outcome::too_costly)
      budget_ = -1;
    return outcome == pattern::outcome::match;
  }

  /// Whether `test` holds for the place of each item or member.
  template <class Test>
  bool each_part(const visit& here, Test test) {
    const auto& value = here.at.value;
    size_t index = 0;
    if (value.is_array())
      return go_through(here, value.get_ref<const json::array_t&>(), [&](const json& item) {
        return test(place{item, &here.at, nullptr, index++});
      });
    return go_through(here, value.get_ref<const json::object_t&>(), [&](const auto& named) {
      return test(place{named.second, &here.at, &named.first, index++});
    });
  }

  bool check_items(const rule& next, const visit& here) {
    auto leading = program_.entries_of(next);
    return each_part(here, [&](const place& item) {
      auto number = item.index < leading.size() ? leading[item.index].node : next.extra;
      return number == none || part_must(number, item, here);
    });
  }

  bool check_contains(const rule& next, const visit& here) {
    size_t found = 0;
    each_part(here, [&](const place& item) {
      if (enter(next.first, item, here, nullptr, nullptr)) {
        here.mark(item.index);
        ++found;
      }
      return true;
    });
    return (next.count <= found && found <= next.extra) || reject(here, &next, found);
  }

  bool check_unique(const rule& next, const visit& here) {
    auto repeat = find_repeat(here.at.value.get_ref<const json::array_t&>(), budget_);
    return !repeat || reject(here, &next, *repeat);
  }

  /// A part that no other keyword covers must meet `number`.
  bool check_rest(uint32_t number, const rule& next, const place& part, const visit& here) {
    if (part.name != nullptr && program_.nodes[number].types == 0)
      return reject(here, &next, 0, *part.name, &part);
    return part_must(number, part, here);
  }

  bool check_unevaluated(const rule& next, const visit& here) {
    return each_part(here, [&](const place& part) {
      return (*here.evaluated)[part.index] || check_rest(next.first, next, part, here);
    });
  }

  bool check_properties(const rule& next, const visit& here) {
    auto all = program_.entries_of(next);
    auto names_end = std::partition_point(all.begin(), all.end(),
                                          [](const entry& known) { return known.pattern == none; });
    return each_part(here, [&](const place& part) {
      auto named = std::partition_point(all.begin(), names_end, [&](const entry& known) {
        return program_.name_of(known) < *part.name;
      });
      bool covered = named != names_end && program_.name_of(*named) == *part.name;
      bool valid = !covered || part_must(named->node, part, here);
      for (auto keyed = names_end; keyed != all.end() && budget_ >= 0; ++keyed) {
        if (matches(keyed->pattern, *part.name)) {
          covered = true;
          valid = part_must(keyed->node, part, here) && valid;
        }
      }
      return covered || next.extra == none ? valid : check_rest(next.extra, next, part, here);
    });
  }

  bool check_required(const rule& next, const visit& here) {
    return go_through(here, program_.entries_of(next), [&](const entry& wanted) {
      auto name = program_.name_of(wanted);
      return here.at.value.contains(name) || reject(here, &next, 0, name);
    });
  }

  bool check_dependents(const rule& next, const visit& here) {
    return go_through(here, program_.entries_of(next), [&](const entry& dependent) {
      auto name = program_.name_of(dependent);
      auto known = here.faults != nullptr ? here.faults->size() : 0;
      if (!here.at.value.contains(name) || must(dependent.node, here))
        return true;
      for (; here.faults != nullptr && known < here.faults->size(); ++known)
        (*here.faults)[known].demanded_by = name;
      return false;
    });
  }

  bool check_names(const rule& next, const visit& here) {
    // Kept between calls for its memory. A name has no members, so this is never re-entered.
    thread_local json name = "";
    return each_part(here, [&](const place& part) {
      name.get_ref<std::string&>() = *part.name;
      budget_ -= static_cast<int64_t>(part.name->size() / 64);
      return enter(next.first, place{name}, here, nullptr, nullptr) ||
             reject(here, &next, 0, *part.name, &part);
    });
  }

  bool check_alternatives(const rule& next, const visit& here) {
    bool one_is_enough = next.kind == keyword::any_of && here.evaluated == nullptr;
    size_t met = 0;
    for (const auto& alternative : program_.entries_of(next))
      if (meets(alternative.node, here) && ++met == 1 && one_is_enough)
        break;
    if (met == 1 || (met > 1 && next.kind == keyword::any_of))
      return true;
    if (here.faults == nullptr || met > 1)
      return reject(here, &next, met);
    std::vector<std::vector<fault>> attempts;
    for (const auto& alternative : program_.entries_of(next))
      enter(alternative.node, here.at, here, here.evaluated, &attempts.emplace_back());
    for (auto& found : faults_of_likeliest(std::move(attempts), here.at.value)) {
      if (found.value == &here.at.value && (found.broken == nullptr || !found.choices.empty()) &&
          here.schema.preset != none)
        found.schema = &here.schema;
      here.faults->push_back(std::move(found));
    }
    return false;
  }

  /// The anchor in the outermost resource of the dynamic scope that has one.
  uint32_t dynamic_target(const rule& next, const visit& here) {
    auto target = next.first;
    for (const auto* outer = &here; outer != nullptr; outer = outer->caller) {
      budget_ -= static_cast<int64_t>(1 + program_.anchors.size() / 16);
      for (const auto& anchor : program_.anchors)
        if (anchor.number == next.count && anchor.resource == outer->schema.resource)
          target = anchor.node;
    }
    return target;
  }

  const program& program_;
  int64_t budget_;
  size_t max_faults_;
};

int64_t full_allowance(const json& value) {
  auto weight = static_cast<int64_t>(weigh(value, max_nesting).value_or(0));
  return std::min(first_allowance + steps_per_weight * weight, most_steps);
}

} // namespace

verdict evaluate(const program& schema, const json& value) {
  // Weighing takes a pass over the value, which ordinary calls are spared.
  auto result = evaluator{schema, first_allowance}.run(value);
  if (result != verdict::too_costly)
    return result;
  return evaluator{schema, full_allowance(value)}.run(value);
}

std::vector<fault> find_faults(const program& schema, const json& value, size_t limit) {
  std::vector<fault> faults;
  evaluator{schema, 2 * full_allowance(value), limit}.run(value, &faults);
  faults.resize(std::min(faults.size(), limit));
  return faults;
}

} // namespace graph_os::validation
