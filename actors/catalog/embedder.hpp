#pragma once

#include "actors/catalog/snapshot.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::cataloguing {

/// Vectors for tools and queries from an OpenAI-compatible endpoint. A tool's vector is kept by its
/// fingerprint, in memory and in storage. For any thread.
class embedder : public std::enable_shared_from_this<embedder> {
public:
  static storage::store schema();

  embedder(runtime& system, const config::settings& settings, config::secrets_ptr secrets,
           storage::engine_ptr engine);

  /// Gets one batch of the vectors that `tools` lack, and says whether more are missing. Blocks.
  expected<bool> fill(const stock& tools);

  /// Each indexed tool's similarity to `query`, or none when the endpoint is slow, down or busy.
  /// `done` runs once, on any thread.
  void compare(std::shared_ptr<const stock> tools, std::string query,
               callback<std::vector<float>> done);

private:
  /// Of length 1.
  using unit_vector = std::vector<float>;
  using vector_table = std::unordered_map<std::string, std::shared_ptr<const unit_vector>>;

  expected<std::vector<unit_vector>> embed(const std::vector<std::string>& texts,
                                           duration timeout) const;
  std::vector<float> similarities(const stock& tools, const std::string& query);
  expected<bool> fill_from(storage::connection& db, const stock& tools);

  runtime& system_;
  std::string url_;
  std::string model_;
  std::string key_ref_;
  config::secrets_ptr secrets_;
  storage::engine_ptr engine_;
  published<vector_table> known_{std::make_shared<vector_table>()};
  std::atomic<instant> resting_until_{};
  std::atomic<unsigned> failures_ = 0;
  std::atomic<size_t> asking_ = 0;
};

} // namespace graph_os::cataloguing
