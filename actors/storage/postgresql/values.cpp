#include "actors/storage/postgresql/values.hpp"

#include <endian.h>
#include <simdjson.h>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "config/base/crypto.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr Oid inferred_type = 0;
constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr Oid double_type = 701;

/// The server hangs up on a message of 1 GiB, and sends bytes back as twice as many hex digits.
constexpr size_t max_statement_bytes = 500 << 20;

constexpr char escape = '\1';

/// TEXT holds no NUL and only UTF-8. So NUL, the escape itself and, in text that is not UTF-8, the
/// bytes beyond ASCII become the escape and two hex digits. UTF-8 keeps its order that way.
std::string storable(std::string_view text) {
  const bool utf8 = simdjson::validate_utf8(text.data(), text.size());
  if (utf8 && !text.contains('\0') && !text.contains(escape))
    return std::string{text};
  std::string stored;
  for (const char& byte : text) {
    if (byte == '\0' || byte == escape || (!utf8 && (byte & 0x80) != 0))
      stored.append(1, escape).append(to_hex({&byte, 1}));
    else
      stored += byte;
  }
  return stored;
}

std::string restored(std::string_view stored) {
  std::string text;
  for (size_t at = 0; at < stored.size(); ++at) {
    auto byte = static_cast<unsigned char>(stored[at]);
    if (stored[at] == escape && at + 2 < stored.size()) {
      std::from_chars(stored.data() + at + 1, stored.data() + at + 3, byte, 16);
      at += 2;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

struct encoder {
  using typed = std::pair<Oid, std::optional<std::string>>;

  template <class T>
  static std::string big_endian(T number) {
    const uint64_t bits = htobe64(std::bit_cast<uint64_t>(number));
    return {reinterpret_cast<const char*>(&bits), sizeof bits};
  }

  typed operator()(std::nullptr_t) const { return {inferred_type, std::nullopt}; }
  typed operator()(int64_t number) const { return {bigint_type, big_endian(number)}; }
  typed operator()(std::string_view text) const { return {text_type, storable(text)}; }
  typed operator()(blob data) const { return {bytea_type, std::string{data.bytes}}; }

  /// SQLite reads NaN as NULL.
  typed operator()(double number) const {
    return {double_type, std::isnan(number) ? std::nullopt : std::optional{big_endian(number)}};
  }
};

/// Which of `count` parameters the statement names.
std::vector<bool> named_parameters(std::string_view sql, size_t count) {
  std::vector<bool> named(count);
  for (size_t at = sql.find('$'); at != sql.npos; at = sql.find('$', at + 1)) {
    size_t position = 0;
    std::from_chars(sql.data() + at + 1, sql.data() + sql.size(), position);
    if (position >= 1 && position <= count)
      named[position - 1] = true;
  }
  return named;
}

template <class T>
T parsed(std::string_view digits) {
  T number = digits == "t" ? 1 : 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

} // namespace

statement::statement(std::string text, std::span<const parameter> given) : sql{std::move(text)} {
  const auto named = named_parameters(sql, given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    // The server wants a type even for a parameter that is not used.
    auto [type, value] =
        named[i] ? std::visit(encoder{}, given[i].value) : encoder::typed{text_type, std::nullopt};
    bytes += value ? value->size() : 0;
    types.push_back(type);
    values.push_back(std::move(value));
  }
  if (bytes > max_statement_bytes)
    throw failure{failure::cause::other,
                  fmt::format("storage: a row takes at most {} MiB", max_statement_bytes >> 20)};
}

std::string_view result::spelling(int row, int column) const {
  return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
}

int64_t result::changed() const {
  return parsed<int64_t>(PQcmdTuples(get()));
}

int64_t result::integer(int row, int column) const {
  return parsed<int64_t>(spelling(row, column));
}

double result::real(int row, int column) const {
  return parsed<double>(spelling(row, column));
}

std::string_view result::bytes(int row, int column, std::string& decoded) const {
  const std::string_view stored = spelling(row, column);
  if (PQftype(get(), column) != bytea_type && !stored.contains(escape))
    return stored;
  if (!decoded.empty())
    return decoded;
  if (PQftype(get(), column) != bytea_type)
    return decoded = restored(stored);
  size_t size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> raw{
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(stored.data()), &size), PQfreemem};
  if (!raw)
    throw std::bad_alloc{};
  return decoded.assign(reinterpret_cast<const char*>(raw.get()), size);
}

int64_t lock_key(std::string_view purpose, std::string_view name) {
  uint64_t bits = 0;
  std::memcpy(&bits, sha256({"graph-os ", purpose, " ", name}).data(), sizeof bits);
  return static_cast<int64_t>(be64toh(bits));
}

} // namespace graph_os::storage::postgresql
