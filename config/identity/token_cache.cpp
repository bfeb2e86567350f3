#include "config/identity/token_cache.hpp"

#include <algorithm>
#include <mutex>

#include "config/base/crypto.hpp"

namespace graph_os::config {

token_cache::entry::~entry() {
  wipe(token);
}

template <class Predicate>
void token_cache::drop_if(Predicate unwanted) {
  std::erase_if(tokens_, [&](const auto& item) {
    bool dropped = unwanted(item.second);
    bytes_ -= dropped ? item.second.bytes() : 0;
    return dropped;
  });
}

size_t token_cache::hash(std::string_view token) {
  return std::hash<std::string_view>{}(
      token.substr(token.size() - std::min<size_t>(token.size(), 32)));
}

caller_ptr token_cache::find(std::string_view token, timestamp now) const {
  std::shared_lock lock{mutex_};
  auto found = tokens_.find(hash(token));
  // Only who has the signature gets as far as this comparison, so its timing gives nothing away.
  if (found == tokens_.end() || found->second.token != token || now >= found->second.who->expires)
    return nullptr;
  return found->second.who;
}

void token_cache::insert(std::string_view token, caller_ptr who, const key_ptr& key) {
  std::scoped_lock lock{mutex_};
  // The key may have gone while the signature was checked.
  if (!std::ranges::contains(keys_, key))
    return;
  if (bytes_ >= max_bytes_)
    make_room();
  auto [slot, added] = tokens_.try_emplace(hash(token));
  if (!added)
    return;
  slot->second.token = token;
  slot->second.who = std::move(who);
  slot->second.key = key;
  bytes_ += slot->second.bytes();
}

void token_cache::make_room() {
  std::vector<timestamp> expiries;
  expiries.reserve(tokens_.size());
  for (const auto& [id, kept] : tokens_)
    expiries.push_back(kept.who->expires);
  // An eighth at once, so that the work for each insertion stays constant.
  auto last = expiries.begin() + static_cast<ptrdiff_t>(expiries.size() / 8);
  std::ranges::nth_element(expiries, last);
  auto quota = expiries.size() / 8 + 1;
  drop_if([&](const entry& kept) {
    bool dropped = quota > 0 && kept.who->expires <= *last;
    quota -= dropped ? 1 : 0;
    return dropped;
  });
}

key_set token_cache::keys() const {
  std::shared_lock lock{mutex_};
  return keys_;
}

void token_cache::replace_keys(key_set keys) {
  std::scoped_lock lock{mutex_};
  for (auto& key : keys)
    for (const auto& old : keys_)
      if (old->id == key->id && old->material == key->material &&
          old->algorithms == key->algorithms)
        key = old;
  if (keys == keys_)
    return;
  keys_ = std::move(keys);
  drop_if([&](const entry& kept) { return !std::ranges::contains(keys_, kept.key); });
}

} // namespace graph_os::config
