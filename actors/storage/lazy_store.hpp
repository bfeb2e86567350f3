#pragma once

#include "actors/storage/storage.hpp"
#include "config/base/time.hpp"

namespace graph_os::storage {

/// A store that is opened when it is first used, so that an idle process stays small.
class lazy_store {
public:
  lazy_store(engine_ptr source, store wanted)
      : engine_{std::move(source)}, wanted_{std::move(wanted)} {}

  connection& operator*() {
    if (!open_)
      open_ = engine_->open(wanted_);
    return *open_;
  }

  connection* operator->() { return &**this; }

private:
  engine_ptr engine_;
  store wanted_;
  std::unique_ptr<connection> open_;
};

/// A time as a BIGINT column holds it: milliseconds since 1970.
inline int64_t to_column(timestamp time) {
  return time.time_since_epoch() / std::chrono::milliseconds{1};
}

inline timestamp to_timestamp(int64_t column) {
  return timestamp{std::chrono::milliseconds{column}};
}

} // namespace graph_os::storage
