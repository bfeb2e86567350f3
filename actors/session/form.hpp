#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/protocol/outcome.hpp"

/// What the gate says to a person and to a model, and what it takes for an answer.
namespace graph_os::serving {

enum class form_answer : uint8_t {
  accepted,
  /// With `remember`.
  accepted_for_good,
  declined,
  /// The form is still open.
  overdue,
  /// The client could not show the form.
  none,
};

inline bool accepted(form_answer said) {
  return said == form_answer::accepted || said == form_answer::accepted_for_good;
}

/// The params of `elicitation/create`. The form shows `preview` or, without one, the arguments.
std::string confirmation_form(const proposed_call& proposal, const std::string& preview);

/// Only `accept` with `confirm: true` is consent.
form_answer read_form_answer(std::string_view result);

/// The refusal for a call without consent, with the next step. `approval_id` may be empty.
mcp::refusal awaiting_person(const proposed_call& proposal, form_answer said,
                             const std::string& approval_id, std::string_view console_url);

} // namespace graph_os::serving
