#include "actors/schema/explain.hpp"

#include <algorithm>
#include <cmath>

#include "actors/schema/evaluator.hpp"
#include "actors/schema/values.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::validation {
namespace {

constexpr size_t max_lines = 12;
constexpr size_t max_line_bytes = 600;
constexpr size_t max_listed_bytes = 300;
constexpr size_t max_quoted_bytes = 60;
constexpr size_t max_candidates = 2000;

std::string listed(const std::vector<std::string>& words, std::string_view last_joint = ", ") {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (text.size() > max_listed_bytes)
      return fmt::format("{} and {} more", text, words.size() - i);
    text += i == 0 ? "" : i + 1 == words.size() ? last_joint : ", ";
    text += words[i];
  }
  return text;
}

std::string quote(const json& value) {
  return shortened(dump(value), max_quoted_bytes);
}

std::string types_in_words(uint8_t types) {
  std::vector<std::string> words;
  for (size_t i = 0; i < type_names.size(); ++i)
    if ((types >> i & 1) != 0)
      words.emplace_back(type_names[i]);
  return listed(words, " or ");
}

/// The candidate that `given` is a misspelling, another spelling or a part of.
std::optional<std::string_view> meant_by(std::string_view given,
                                         const std::vector<std::string_view>& candidates) {
  if (given.size() > max_quoted_bytes)
    return std::nullopt;
  std::span first{candidates.data(), std::min(candidates.size(), max_candidates)};
  if (auto near = nearest(given, first, std::min<size_t>((given.size() + 1) / 3, 3)); !near.empty())
    return near[0];
  auto wanted = lower(given);
  for (auto candidate : first) {
    auto known = lower(candidate);
    if (std::min(known.size(), wanted.size()) >= 3 &&
        (known.contains(wanted) || wanted.contains(known)))
      return candidate;
  }
  return std::nullopt;
}

/// Words one fault.
class wording {
public:
  wording(const program& schema, const fault& found)
      : program_{schema}, fault_{found}, value_{*found.value} {}

  std::string line() const {
    if (fault_.broken != nullptr && fault_.broken->kind == keyword::required)
      return fmt::format("{}{}{}: {}", fault_.path, fault_.path.empty() ? "" : ".", fault_.name,
                         missing());
    return fmt::format("{}: {}", fault_.path.empty() ? "arguments" : fault_.path,
                       fault_.broken == nullptr ? wrong_type() : broken_rule(*fault_.broken));
  }

private:
  bool is_secret() const {
    auto steps = split(fault_.path, ".[]");
    return std::any_of(steps.begin(), steps.end(), config::is_credential_key);
  }

  /// Only short values are repeated: a long text, an array or an object may hold anything.
  bool may_quote() const {
    return value_.is_primitive() && !is_secret() &&
           (!value_.is_string() || value_.get_ref<const std::string&>().size() < max_quoted_bytes);
  }

  std::string got() const {
    return may_quote() && !value_.is_null()
               ? fmt::format("{} {}", value_.type_name(), quote(value_))
               : value_.type_name();
  }

  std::string preset(const node& schema) const {
    if (schema.preset == none || is_secret())
      return "";
    return fmt::format(" The default is {}.", quote(program_.constants[schema.preset]));
  }

  const rule* rule_of(const node& schema, keyword kind) const {
    for (const auto& known : program_.rules_of(schema))
      if (known.kind == kind)
        return &known;
    return nullptr;
  }

  std::span<const entry> properties() const {
    const auto* known = rule_of(*fault_.schema, keyword::properties);
    return known != nullptr ? program_.entries_of(*known) : std::span<const entry>{};
  }

  const node* property(std::string_view name) const {
    for (const auto& known : properties())
      if (known.pattern == none && program_.name_of(known) == name)
        return &program_.nodes[known.node];
    return nullptr;
  }

  std::vector<std::string> quoted_values(const rule& choice) const {
    std::vector<std::string> words;
    for (const auto& allowed : program_.constants_of(choice))
      words.push_back(quote(allowed));
    return words;
  }

  /// What a subschema asks for, in a few words.
  std::string summary(const node& schema, int depth = 0) const {
    if (const auto* choice = rule_of(schema, keyword::one_of_values))
      return listed(quoted_values(*choice), " or ");
    if (const auto* form = rule_of(schema, keyword::pattern))
      return "string matching " + program_.patterns[form->first].source();
    if (schema.types != any_type || depth > 2)
      return schema.types == any_type ? "" : types_in_words(schema.types);
    if (const auto* target = rule_of(schema, keyword::reference))
      return summary(program_.nodes[target->first], depth + 1);
    std::vector<std::string> words;
    for (auto kind : {keyword::any_of, keyword::one_of})
      if (const auto* list = rule_of(schema, kind); list != nullptr && list->count <= 8)
        for (const auto& alternative : program_.entries_of(*list))
          words.push_back(summary(program_.nodes[alternative.node], depth + 1));
    return listed(words, " or ");
  }

  std::string expecting(const node& schema) const {
    auto wanted = summary(schema);
    return wanted.empty() ? "" : "; expected " + wanted;
  }

  std::string missing() const {
    std::string text = "missing, and required";
    if (!fault_.demanded_by.empty())
      text += fmt::format(" when \"{}\" is given", fault_.demanded_by);
    const auto* schema = property(fault_.name);
    text += schema == nullptr ? "." : expecting(*schema) + ".";
    std::vector<std::string_view> strangers;
    for (auto given = value_.begin(); given != value_.end() && strangers.size() < 50; ++given)
      if (property(given.key()) == nullptr)
        strangers.emplace_back(given.key());
    if (auto misnamed = meant_by(fault_.name, strangers))
      text += fmt::format(" Rename \"{}\" to \"{}\".", *misnamed, fault_.name);
    return schema == nullptr || config::is_credential_key(fault_.name) ? text
                                                                       : text + preset(*schema);
  }

  std::string unknown_name() const {
    std::vector<std::string> valid;
    std::vector<std::string_view> unused;
    for (const auto& known : properties()) {
      auto name = program_.name_of(known);
      valid.push_back(known.pattern == none
                          ? std::string{name}
                          : "any matching " + program_.patterns[known.pattern].source());
      if (known.pattern == none && !fault_.holder->contains(name))
        unused.push_back(name);
    }
    if (auto meant = meant_by(fault_.name, unused))
      return fmt::format("unknown name. Did you mean \"{}\"?", *meant);
    return "unknown name; leave it out." + (valid.empty() ? "" : " Valid: " + listed(valid) + ".");
  }

  /// How to say the same in a type that is allowed.
  std::string conversion() const {
    auto allows = [&](int types) { return (fault_.types & types) != 0; };
    auto send = [&](const json& mended, std::string_view otherwise) {
      return may_quote() ? fmt::format(" Send {}.", dump(mended)) : std::string{otherwise};
    };
    if (value_.is_null())
      return " Give a value, or leave it out if it is optional.";
    if (value_.is_string()) {
      auto text = trim(value_.get_ref<const std::string&>());
      if ((text.starts_with('[') && allows(array_type)) ||
          (text.starts_with('{') && allows(object_type)))
        return " Send the JSON itself, not a string that holds it.";
      auto inner = json::parse(lower(text.substr(0, 40)), nullptr, false);
      if (!inner.is_discarded() && inner.is_primitive() && allows(types_of(inner)))
        return send(inner, " Leave out the quotes.");
    }
    if (value_.is_number() && allows(integer_type) && std::abs(value_.get<double>()) < 1e15)
      return send(std::llround(value_.get<double>()), "");
    if (allows(boolean_type) && (value_ == 0 || value_ == 1))
      return send(value_ == 1, "");
    if (value_.is_primitive() && allows(string_type))
      return send(dump(value_), " Put it in quotes.");
    if (allows(array_type))
      return may_quote() ? send(json::array({value_}), "") : " Put it in an array.";
    if (value_.is_array() && value_.size() == 1 && allows(types_of(value_[0])))
      return " Send its one item without the array.";
    return "";
  }

  std::string wrong_type() const {
    if (fault_.types == 0)
      return "not allowed; leave it out.";
    const auto* choice = rule_of(*fault_.schema, keyword::one_of_values);
    return fmt::format("expected {}, got {}.{}{}",
                       choice != nullptr ? summary(*fault_.schema) : types_in_words(fault_.types),
                       got(), choice != nullptr ? "" : conversion(), preset(*fault_.schema));
  }

  std::string wrong_choice() const {
    std::vector<std::string> words;
    std::vector<std::string_view> texts;
    for (const auto* choice : fault_.choices) {
      for (const auto& allowed : program_.constants_of(*choice)) {
        words.push_back(quote(allowed));
        if (allowed.is_string())
          texts.emplace_back(allowed.get_ref<const std::string&>());
      }
    }
    auto text = fmt::format("expected {}, got {}.", listed(words, " or "), got());
    if (may_quote())
      if (auto meant =
              meant_by(value_.is_string() ? value_.get<std::string>() : dump(value_), texts))
        text += fmt::format(" Did you mean {}?", quote(*meant));
    return text + preset(*fault_.schema);
  }

  std::string out_of_range(const rule& broken, std::string_view relation) const {
    auto bound = quote(program_.constants[broken.first]);
    bool reachable = broken.kind == keyword::minimum || broken.kind == keyword::maximum;
    return fmt::format("must be {} {}, got {}.{}{}", relation, bound, got(),
                       reachable ? fmt::format(" The nearest allowed is {}.", bound) : "",
                       preset(*fault_.schema));
  }

  std::string wrong_size(const rule& broken, std::string_view unit) const {
    auto size =
        value_.is_string() ? count_characters(value_.get_ref<const std::string&>()) : value_.size();
    return fmt::format("must have at {} {} {}, has {}.", size < broken.first ? "least" : "most",
                       broken.first, unit, size);
  }

  std::string broken_rule(const rule& broken) const {
    switch (broken.kind) {
      case keyword::one_of_values:
        return wrong_choice();
      case keyword::minimum:
        return out_of_range(broken, "at least");
      case keyword::maximum:
        return out_of_range(broken, "at most");
      case keyword::exclusive_minimum:
        return out_of_range(broken, "above");
      case keyword::exclusive_maximum:
        return out_of_range(broken, "below");
      case keyword::multiple_of:
        return out_of_range(broken, "a multiple of");
      case keyword::min_length:
      case keyword::max_length:
        return wrong_size(broken, "characters");
      case keyword::min_items:
      case keyword::max_items:
        return wrong_size(broken, "items");
      case keyword::min_properties:
      case keyword::max_properties:
        return wrong_size(broken, "members");
      case keyword::pattern:
        return fmt::format("must match the pattern {}, got {}.{}",
                           shortened(program_.patterns[broken.first].source(), max_listed_bytes),
                           got(), preset(*fault_.schema));
      case keyword::unique_items:
        return fmt::format("items must differ, but [{}] repeats an earlier one.", fault_.count);
      case keyword::contains:
        return fmt::format("must have at {} {} items that meet \"contains\", has {}{}.",
                           fault_.count < broken.count ? "least" : "most",
                           fault_.count < broken.count ? broken.count : broken.extra, fault_.count,
                           expecting(program_.nodes[broken.first]));
      case keyword::property_names:
        return fmt::format("this name is not allowed{}.", expecting(program_.nodes[broken.first]));
      case keyword::one_of:
        return fmt::format("must fit exactly one \"oneOf\" alternative, but fits {}.",
                           fault_.count);
      case keyword::negation:
        return "is ruled out by the schema's \"not\".";
      default:
        return unknown_name();
    }
  }

  const program& program_;
  const fault& fault_;
  const json& value_;
};

} // namespace

std::string explain(const program& schema, const json& arguments) {
  auto faults = find_faults(schema, arguments, max_lines + 1);
  std::string text;
  for (size_t i = 0; i < std::min(faults.size(), max_lines); ++i) {
    auto line = "- " + shortened(printable(wording{schema, faults[i]}.line()), max_line_bytes);
    if (!text.contains(line))
      text += (text.empty() ? "" : "\n") + line;
  }
  if (faults.size() > max_lines)
    text += "\n- and more.";
  return text.empty() ? "- arguments: do not meet the tool's schema." : text;
}

} // namespace graph_os::validation
