#include "actors/schema/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <array>
#include <map>
#include <mutex>

namespace graph_os::validation {
namespace {

constexpr std::string_view spaces =
    R"(\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff)";
constexpr std::string_view non_spaces =
    R"(\u0000-\u0008\u000e-\u001f\u0021-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027)"
    R"(\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff})";

/// PCRE2 knows general categories by their short names only.
std::string_view short_property(std::string_view name) {
  static const std::map<std::string_view, std::string_view> categories{{"Letter", "L"},
                                                                       {"Cased_Letter", "L&"},
                                                                       {"Uppercase_Letter", "Lu"},
                                                                       {"Lowercase_Letter", "Ll"},
                                                                       {"Other_Letter", "Lo"},
                                                                       {"Mark", "M"},
                                                                       {"Nonspacing_Mark", "Mn"},
                                                                       {"Number", "N"},
                                                                       {"Decimal_Number", "Nd"},
                                                                       {"digit", "Nd"},
                                                                       {"Punctuation", "P"},
                                                                       {"punct", "P"},
                                                                       {"Dash_Punctuation", "Pd"},
                                                                       {"Symbol", "S"},
                                                                       {"Currency_Symbol", "Sc"},
                                                                       {"Separator", "Z"},
                                                                       {"Space_Separator", "Zs"},
                                                                       {"Other", "C"},
                                                                       {"Control", "Cc"}};
  if (name.starts_with("General_Category=") || name.starts_with("gc="))
    name.remove_prefix(name.find('=') + 1);
  auto found = categories.find(name);
  return found == categories.end() ? name : found->second;
}

bool starts_with_class_escape(std::string_view text) {
  return text.size() > 1 && text[0] == '\\' && std::string_view{"dDsSwWpP"}.contains(text[1]);
}

/// Rewrites the escape that `rest` starts with, and returns its length.
size_t translate_escape(std::string_view rest, bool in_class, std::string& out) {
  auto letter = rest[1];
  auto close = rest.find('}');
  if ((letter == 'p' || letter == 'P') && rest.substr(2, 1) == "{" && close != rest.npos) {
    out += fmt::format("\\{}{{{}}}", letter, short_property(rest.substr(3, close - 3)));
    return close + 1;
  }
  if (letter == 's' || letter == 'S')
    out += fmt::format(fmt::runtime(in_class ? "{}" : "[{}]"), letter == 's' ? spaces : non_spaces);
  else
    out += letter == 'v' ? "\\u000b" : rest.substr(0, 2);
  return 2;
}

/// Spells out what ECMA-262 reads differently and PCRE2 has no option for.
std::string translate(std::string_view rest) {
  std::string out;
  bool in_class = false;
  bool after_class_escape = false;
  while (!rest.empty()) {
    size_t taken = 1;
    auto c = rest[0];
    if (c == '\\' && rest.size() > 1)
      taken = translate_escape(rest, in_class, out);
    else if (c == '.' && !in_class)
      out += R"([^\n\r\u2028\u2029])";
    else if (c == '-' && in_class &&
             (after_class_escape || starts_with_class_escape(rest.substr(1))))
      out += "\\-";
    else
      out += c;
    in_class = c == '[' || (in_class && c != ']');
    after_class_escape = starts_with_class_escape(rest);
    rest.remove_prefix(taken);
  }
  return out;
}

/// What one thread needs to match, made once.
struct matcher {
  pcre2_match_data* data = pcre2_match_data_create(1, nullptr);
  pcre2_match_context* context = pcre2_match_context_create(nullptr);
  pcre2_jit_stack* stack = pcre2_jit_stack_create(32 << 10, 128 << 20, nullptr);
  int64_t* budget = nullptr;
  size_t position = 0;

  matcher() {
    pcre2_jit_stack_assign(context, nullptr, stack);
    pcre2_set_heap_limit(context, 128 << 10);
    pcre2_set_match_limit(context, 50'000'000);
    pcre2_set_callout(context, charge, this);
  }
  matcher(const matcher&) = delete;
  matcher& operator=(const matcher&) = delete;
  ~matcher() {
    pcre2_match_data_free(data);
    pcre2_match_context_free(context);
    pcre2_jit_stack_free(stack);
  }

  /// The match limit starts anew at each position and overlooks runs of characters, so alone it
  /// would let `\s+$` take quadratic time. This is called before each item of the pattern.
  static int charge(pcre2_callout_block* step, void* self) {
    auto& state = *static_cast<matcher*>(self);
    auto [from, to] = std::minmax({state.position, step->current_position});
    state.position = step->current_position;
    *state.budget -= static_cast<int64_t>(1 + (to - from) / 16);
    return *state.budget < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
  }
};

} // namespace

/// Most tools of a fleet are never called, so machine code is made at the first search.
struct pattern::program {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, pcre2_code_free};
  std::once_flag translated;
};

expected<pattern> pattern::compile(std::string_view source) {
  if (source.size() > 16384)
    return fail("is longer than 16384 bytes");
  std::unique_ptr<pcre2_compile_context, decltype(&pcre2_compile_context_free)> context{
      pcre2_compile_context_create(nullptr), pcre2_compile_context_free};
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX |
                                                     PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES |
                                                     PCRE2_EXTRA_BAD_ESCAPE_IS_LITERAL);
  auto text = translate(source);
  int problem = 0;
  size_t offset = 0;
  auto* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                    PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                        PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                    &problem, &offset, context.get());
  if (code == nullptr) {
    std::array<PCRE2_UCHAR, 160> words{};
    pcre2_get_error_message(problem, words.data(), words.size());
    return fail("is not a regular expression: {}", reinterpret_cast<const char*>(words.data()));
  }
  pattern result;
  result.source_ = source;
  result.program_ = std::make_shared<program>();
  result.program_->code.reset(code);
  return result;
}

pattern::outcome pattern::search(std::string_view text, int64_t& budget) const {
  auto* code = program_->code.get();
  std::call_once(program_->translated, pcre2_jit_compile, code, PCRE2_JIT_COMPLETE);
  thread_local matcher state;
  state.budget = &budget;
  state.position = 0;
  budget -= static_cast<int64_t>(1 + text.size() / 64);
  auto status = pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, 0,
                            state.data, state.context);
  if (status >= 0)
    return outcome::match;
  return status == PCRE2_ERROR_NOMATCH ? outcome::mismatch : outcome::too_costly;
}

} // namespace graph_os::validation
