#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "config/base/access.hpp"
#include "config/identity/keys.hpp"

namespace graph_os::config {

/// The current keys, and the tokens that they have verified. Safe to share between threads.
class token_cache {
public:
  /// Room for some 30,000 tokens of the usual size.
  static constexpr size_t default_bytes = 48 << 20;

  explicit token_cache(size_t max_bytes = default_bytes) : max_bytes_{max_bytes} {}

  caller_ptr find(std::string_view token, timestamp now) const;

  /// When full, drops the tokens that expire soonest.
  void insert(std::string_view token, caller_ptr who, const key_ptr& key);

  key_set keys() const;

  /// Also drops the tokens of the keys that are gone.
  void replace_keys(key_set keys);

  /// Of the signature's end alone, which is random and cannot be guessed.
  static size_t hash(std::string_view token);

private:
  struct entry {
    std::string token;
    caller_ptr who;
    key_ptr key;

    ~entry();
    size_t bytes() const { return token.size() + 700; }
  };

  void make_room();

  template <class Predicate>
  void drop_if(Predicate unwanted);

  mutable std::shared_mutex mutex_;
  key_set keys_;
  std::unordered_map<size_t, entry> tokens_;
  size_t bytes_ = 0;
  size_t max_bytes_;
};

} // namespace graph_os::config
