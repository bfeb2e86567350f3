#include "actors/catalog/embedder.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "config/base/log.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t batch_size = 32;
constexpr size_t max_text_bytes = 1000;
constexpr std::chrono::seconds batch_timeout{20};
constexpr std::chrono::seconds query_timeout{1};

/// Each holds one of the threads that all blocking work shares.
constexpr size_t max_queries_at_once = 8;

const storage::store vectors_schema{.name = "vectors",
                                    .migrations = {R"(
  CREATE TABLE tool_vectors (
    model TEXT NOT NULL, fingerprint TEXT NOT NULL, floats BYTEA NOT NULL,
    PRIMARY KEY (model, fingerprint));
)"},
                                    .sync_on_commit = false};

std::span<const catalog_tool> indexed_tools(const shelf& owner) {
  return {owner.tools.data(), owner.segment->tiers.size()};
}

std::string text_to_embed(const catalog_tool& tool) {
  auto description = wire::to_string(wire::object{tool.listed}["description"]);
  return fmt::format("{}: {}", tool.own_name, utf8_prefix(description, max_text_bytes));
}

/// Empty when `numbers` are no vector.
std::vector<float> normalised(const json& numbers) {
  std::vector<float> unit;
  for (const auto& number : numbers)
    unit.push_back(number.is_number() ? number.get<float>() : NAN);
  auto length = std::sqrt(std::inner_product(unit.begin(), unit.end(), unit.begin(), 0.0F));
  if (!std::isfinite(length))
    return {};
  for (auto& part : unit)
    part = length > 0 ? part / length : 0;
  return unit;
}

/// Both a provider's base URL and the whole endpoint are taken.
std::string endpoint_of(std::string url) {
  auto path_end = std::min(url.find('?'), url.size());
  auto last = url.find_last_not_of('/', path_end - 1) + 1;
  bool whole = std::string_view{url}.substr(0, last).ends_with("/embeddings");
  return whole ? url : url.replace(last, path_end - last, "/embeddings");
}

} // namespace

storage::store embedder::schema() {
  return vectors_schema;
}

embedder::embedder(runtime& system, const config::settings& settings, config::secrets_ptr secrets,
                   storage::engine_ptr engine)
    : system_{system},
      url_{endpoint_of(settings.embeddings_url)},
      model_{settings.embeddings_model},
      key_ref_{settings.embeddings_key_ref},
      secrets_{std::move(secrets)},
      engine_{std::move(engine)} {}

expected<std::vector<embedder::unit_vector>> embedder::embed(const std::vector<std::string>& texts,
                                                             duration timeout) const {
  config::fetch_request request{.method = "POST",
                                .url = url_,
                                .headers = {{"Content-Type", "application/json"}},
                                .body = dump({{"model", model_}, {"input", texts}}),
                                .timeout = timeout,
                                .max_bytes = 16 << 20};
  if (!key_ref_.empty()) {
    auto key = secrets_->resolve(key_ref_);
    if (!key)
      return fail(key.error());
    request.headers["Authorization"] = "Bearer " + *key;
  }
  config::known_secrets().apply_to_json(request.body);
  auto response = secrets_->fetcher().fetch(request);
  if (!response)
    return fail(response.error());
  if (response->status != 200)
    return fail("it answered with HTTP status {}", response->status);
  auto body = wire::to_json(response->body).value_or(json{});
  std::vector<unit_vector> vectors(texts.size());
  size_t position = 0;
  for (const auto& item : member(body, "data")) {
    const auto& stated = member(item, "index");
    auto index = stated.is_number_integer() ? stated.get<size_t>() : position;
    if (index < vectors.size())
      vectors[index] = normalised(member(item, "embedding"));
    ++position;
  }
  if (std::any_of(vectors.begin(), vectors.end(), [](const auto& one) { return one.empty(); }))
    return fail("its answer does not hold a vector for each text");
  return vectors;
}

expected<bool> embedder::fill(const stock& tools) {
  return storage::attempt([&] { return fill_from(*engine_->open(vectors_schema), tools); })
      .and_then([](expected<bool> more) { return more; });
}

expected<bool> embedder::fill_from(storage::connection& db, const stock& tools) {
  auto earlier = known_.get();
  auto table = std::make_shared<vector_table>();
  auto stored = [&](const std::string& fingerprint) -> std::shared_ptr<const unit_vector> {
    if (auto kept = earlier->find(fingerprint); kept != earlier->end())
      return kept->second;
    auto row = db.query("SELECT floats FROM tool_vectors WHERE model = $1 AND fingerprint = $2",
                        {model_, fingerprint});
    if (!row->next())
      return nullptr;
    auto read = std::make_shared<unit_vector>(row->bytes(0).size() / sizeof(float));
    std::memcpy(read->data(), row->bytes(0).data(), read->size() * sizeof(float));
    return read;
  };

  // A tool that is known to lack a vector has a null one, and is not looked up again.
  std::vector<const catalog_tool*> missing;
  for (const auto& owner : tools.shelves)
    for (const auto& tool : indexed_tools(*owner))
      if (auto [slot, added] = table->try_emplace(tool.fingerprint); added)
        if (slot->second = stored(tool.fingerprint); !slot->second)
          missing.push_back(&tool);
  known_.set(std::make_shared<vector_table>(*table));
  if (missing.empty())
    return false;

  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(missing.size(), batch_size); ++i)
    texts.push_back(text_to_embed(*missing[i]));
  auto vectors = embed(texts, batch_timeout);
  if (!vectors)
    return fail(vectors.error());
  storage::transaction writing{db, storage::access::write};
  for (size_t i = 0; i < texts.size(); ++i) {
    const auto& made = (*table)[missing[i]->fingerprint] =
        std::make_shared<unit_vector>(std::move((*vectors)[i]));
    db.execute("INSERT INTO tool_vectors VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
               {model_, missing[i]->fingerprint,
                storage::blob{
                    {reinterpret_cast<const char*>(made->data()), made->size() * sizeof(float)}}});
  }
  writing.commit();
  known_.set(table);
  return missing.size() > batch_size;
}

std::vector<float> embedder::similarities(const stock& tools, const std::string& query) {
  auto vectors = embed({query}, query_timeout);
  if (!vectors) {
    // From 2 s, doubling up to about a minute.
    std::chrono::seconds rest{1 << std::min(++failures_, 6U)};
    resting_until_ = system_.now() + rest;
    log::warning("searching without embeddings for {} s: {}", rest.count(),
                 vectors.error().message);
    return {};
  }
  failures_ = 0;
  const auto& wanted = vectors->front();
  auto table = known_.get();
  std::vector<float> found;
  for (const auto& owner : tools.shelves) {
    for (const auto& tool : indexed_tools(*owner)) {
      auto known = table->find(tool.fingerprint);
      bool usable =
          known != table->end() && known->second && known->second->size() == wanted.size();
      found.push_back(
          usable ? std::transform_reduce(wanted.begin(), wanted.end(), known->second->begin(), 0.0F)
                 : NAN);
    }
  }
  return found;
}

void embedder::compare(std::shared_ptr<const stock> tools, std::string query,
                       callback<std::vector<float>> done) {
  if (system_.now() < resting_until_.load() || asking_ >= max_queries_at_once)
    return done({});
  ++asking_;
  query.resize(utf8_prefix(query, max_text_bytes).size());
  system_.run_blocking([self = shared_from_this(), tools = std::move(tools),
                        query = std::move(query), done = std::move(done)] mutable {
    auto found = self->similarities(*tools, query);
    --self->asking_;
    done(std::move(found));
  });
}

} // namespace graph_os::cataloguing
