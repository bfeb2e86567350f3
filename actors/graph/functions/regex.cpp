#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <array>

#include "actors/graph/functions/operators.hpp"

namespace graph_os::graph {
namespace {

constexpr uint32_t regex_heap_kib = 32 << 10;

template <class T>
using pcre2_owner = std::unique_ptr<T, void (*)(T*)>;

PCRE2_SPTR code_units(const std::string& text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

std::string regex_error(int code) {
  std::array<PCRE2_UCHAR, 200> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

/// A filter applies one expression to row after row, so the last one is kept.
pcre2_code* compiled(const std::string& expression) {
  thread_local std::string source;
  thread_local pcre2_owner<pcre2_code> code{nullptr, pcre2_code_free};
  if (code && source == expression)
    return code.get();
  int error = 0;
  PCRE2_SIZE offset = 0;
  code.reset(pcre2_compile(code_units(expression), expression.size(),
                           PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_AUTO_CALLOUT,
                           &error, &offset, nullptr));
  if (!code)
    invalid("bad regular expression {}: {}", quote(expression), regex_error(error));
  source = expression;
  return code.get();
}

} // namespace

bool matches_whole(const std::string& text, const std::string& expression) {
  const pcre2_owner<pcre2_match_data> data{pcre2_match_data_create(1, nullptr),
                                           pcre2_match_data_free};
  const pcre2_owner<pcre2_match_context> context{pcre2_match_context_create(nullptr),
                                                 pcre2_match_context_free};
  pcre2_set_heap_limit(context.get(), regex_heap_kib);
  // PCRE2's match limit counts backtracks, and one of them may scan the whole text.
  pcre2_set_callout(
      context.get(),
      [](pcre2_callout_block*, void*) { return budget::out_of_time() ? PCRE2_ERROR_CALLOUT : 0; },
      nullptr);
  const int result = pcre2_match(compiled(expression), code_units(text), text.size(), 0, 0,
                                 data.get(), context.get());
  budget::check_time();
  if (result < PCRE2_ERROR_NOMATCH)
    refuse(fault::too_large, "RegexLimit", "the regular expression {} gave up: {}",
           quote(expression), regex_error(result));
  return result >= 0;
}

} // namespace graph_os::graph
