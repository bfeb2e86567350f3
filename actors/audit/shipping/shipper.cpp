#include "actors/audit/shipping/shipper.hpp"

#include <algorithm>

#include "config/base/log.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t chunk_bytes = 512 << 10;
constexpr size_t own_chunks_a_round = 16;

/// Finds what another process has left in the folder, or a failover has lost of an earlier file.
constexpr auto survey_interval = std::chrono::minutes{1};

} // namespace

shipper::shipper(std::filesystem::path folder, storage::engine_ptr engine)
    : folder_{std::move(folder)}, engine_{std::move(engine)} {}

expected<shipment> shipper::ship(const journal_end& wanted, instant now) {
  std::lock_guard lock{mutex_};
  if (wanted.file != wanted_.file) {
    own_chains_.emplace(chain_of(wanted.file));
    surveyed_.reset();
  }
  wanted_ = wanted;
  return attempt_round(now);
}

expected<size_t> shipper::ship_all(instant deadline) {
  std::lock_guard lock{mutex_};
  surveyed_.reset();
  for (;;) {
    auto now = instant::clock::now();
    auto done = attempt_round(now);
    if (!done || done->bytes_left == 0 || now >= deadline)
      return done.transform([](const shipment& sent) { return sent.bytes_left; });
  }
}

// An old connection may have outlived its server, so its failure earns a try on a new one.
expected<shipment> shipper::attempt_round(instant now) {
  for (;;) {
    bool fresh = !archive_;
    try {
      if (fresh)
        archive_.emplace(engine_);
      return round(now);
    } catch (const std::runtime_error& cause) {
      archive_.reset();
      surveyed_.reset();
      if (fresh)
        return fail(error{cause.what()});
    }
  }
}

shipment shipper::round(instant now) {
  if (!surveyed_ || now >= *surveyed_ + survey_interval) {
    survey();
    surveyed_ = now;
  }
  auto& current = files_[wanted_.file];
  current.size = std::max(current.size, wanted_.bytes);

  size_t chunks = 0;
  for (auto& [name, file] : files_)
    while (is_wanted(name) && file.left() > 0 && surveyed_ && chunks++ < own_chunks_a_round)
      send_chunk(name, file);
  auto other = std::ranges::find_if(files_, [](const auto& one) { return one.second.left() > 0; });
  if (other != files_.end() && surveyed_)
    send_chunk(other->first, other->second);

  shipment done;
  for (const auto& [name, file] : files_) {
    done.own_bytes_left += is_wanted(name) ? file.left() : 0;
    done.bytes_left += file.left();
  }
  done.reached = done.own_bytes_left == 0 && current.shipped >= wanted_.bytes;
  std::erase_if(files_, [this](const auto& one) {
    return one.second.left() == 0 && one.first != wanted_.file;
  });
  return done;
}

void shipper::survey() {
  auto local = folder_.files();

  auto positions = archive_->positions(local);
  files_.clear();
  for (const auto& file : local) {
    auto known = positions.find(file.name);
    if (known == positions.end())
      continue;
    const progress state{known->second, file.bytes};
    if (file.name == wanted_.file ||
        (state.left() > 0 &&
         (own_chains_.contains(chain_of(file.name)) || !folder_.is_in_use(file.name))))
      files_.emplace(file.name, state);
  }
}

bool shipper::is_wanted(const std::string& name) const {
  return chain_of(name) == chain_of(wanted_.file) && name <= wanted_.file;
}

void shipper::send_chunk(const std::string& name, progress& file) {
  auto lines = next_chunk(name, file);
  if (lines.empty())
    file.size = file.shipped;
  else if (archive_->append(name, file.shipped, lines))
    file.shipped += lines.size();
  else
    // The archive has more, from another process, or less, since a failover.
    surveyed_.reset();
}

/// Whole lines, but for the torn end that a crash has left and for a line that is no record.
std::string shipper::next_chunk(const std::string& name, const progress& file) const {
  try {
    auto lines = folder_.read(name, file.shipped, std::min(file.left(), chunk_bytes));
    if (auto end = lines.rfind('\n'); end != std::string::npos)
      lines.resize(end + 1);
    else if (lines.size() < chunk_bytes && folder_.is_in_use(name))
      lines.clear();
    return lines;
  } catch (const std::system_error& cause) {
    log::warning("an audit file cannot be shipped: {}", cause.what());
    return "";
  }
}

} // namespace graph_os::audit
