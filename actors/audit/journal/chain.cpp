#include "actors/audit/journal/chain.hpp"

#include "actors/protocol/wire.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t shortest_key = 16;

} // namespace

std::string_view time_of(std::string_view line) {
  constexpr size_t end = time_lead.size() + time_size;
  bool fits = line.size() > end && line.starts_with(time_lead) && line[end] == '"';
  return fits ? line.substr(time_lead.size(), time_size) : std::string_view{};
}

std::optional<sealed_line> split_line(std::string_view line) {
  constexpr size_t seal_size = hash_lead.size() + hash_size + 2;
  if (time_of(line).empty() || line.size() < seal_size || !line.ends_with("\"}"))
    return std::nullopt;
  auto body = line.substr(0, line.size() - seal_size);
  auto digits = body.find_last_not_of("0123456789") + 1;
  auto seq = wire::to_integer(body.substr(digits));
  if (!seq || !body.substr(0, digits).ends_with(seq_lead) ||
      !line.substr(body.size()).starts_with(hash_lead))
    return std::nullopt;
  return sealed_line{body, static_cast<uint64_t>(*seq),
                     line.substr(body.size() + hash_lead.size(), hash_size)};
}

linker::linker(std::string_view key) {
  if (key.empty())
    return;
  keyed_.emplace(key);
  key_id_ = link("", "graph-os audit key").substr(0, 16);
}

std::string linker::link(std::string_view previous_hash, std::string_view body) const {
  return to_hex(keyed_ ? keyed_->of({previous_hash, body}) : sha256({previous_hash, body}));
}

expected<std::string> resolve_key(std::string_view reference, const config::secrets& secrets) {
  if (reference.empty())
    return "";
  auto key = secrets.resolve(reference);
  if (key && key->size() < shortest_key)
    return fail("the key must have at least {} bytes; make one with `openssl rand -hex 32`",
                shortest_key);
  return key;
}

} // namespace graph_os::audit
