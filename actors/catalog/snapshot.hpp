#pragma once

#include <unordered_map>

#include "actors/catalog/index/tool_index.hpp"
#include "actors/catalog/shelf.hpp"

namespace graph_os::cataloguing {

class embedder;

/// The shelves with their lookups. Snapshots share it until a listing changes.
struct stock {
  explicit stock(std::vector<shelf_ptr> all);

  struct place {
    const shelf* owner;
    const catalog_tool* tool;
  };

  /// Null when that server has none.
  shelf_ptr shelf_of(std::string_view server) const;

  /// The built-ins, then the children in the order of their names.
  std::vector<shelf_ptr> shelves;
  std::unordered_map<std::string_view, place> by_name;
  std::vector<place> always_listed;
  ranking::tool_index index;
};

bool may_see(const caller& who, const shelf& owner);

struct found_tool {
  const catalog_tool* tool;
  float score;
};

struct found_tools {
  std::vector<found_tool> hits;
  bool convincing = false;
};

class snapshot final : public catalog_snapshot {
public:
  snapshot(std::shared_ptr<const fleet_state> fleet, std::shared_ptr<const stock> tools,
           std::shared_ptr<embedder> vectors);

  const catalog_tool* find_tool(const caller& who, std::string_view name) const override;
  std::vector<std::string> nearest_tools(const caller& who, std::string_view name) const override;
  std::vector<const tool_record*> listed_tools(const caller& who) const override;
  std::vector<const tool_record*> callable_tools(const caller& who) const override;
  std::vector<const prompt_record*> prompts(const caller& who) const override;
  std::span<const server_record> servers() const override { return servers_; }
  const server_record* find_server(std::string_view name) const override;
  std::string instructions(const caller& who) const override;
  bool settled() const override { return awaited_.empty(); }

  /// `similarity` is empty, or as `ranking::search_request` describes it.
  found_tools search(const caller& who, std::string_view query, size_t count,
                     std::span<const float> similarity = {}) const;

  /// The entries that are not disabled and that `who` may see.
  std::vector<const server_record*> servers_for(const caller& who) const;
  std::vector<const catalog_tool*> tools_of(const caller& who, const server_record& server) const;

  /// Those servers' names, with what each is for if that fits, in about `budget` bytes.
  std::string name_servers(const caller& who, size_t budget) const;

  /// Why a server's tools cannot be called or are missing; empty when all is well.
  std::string_view trouble_of(const server_record& server) const;

  /// Those for which `trouble_of` says something.
  const std::vector<const server_record*>& troubled() const { return troubled_; }

  /// The servers whose first listing is on its way or not yet indexed.
  const std::vector<const server_record*>& awaited() const { return awaited_; }

  const std::shared_ptr<const fleet_state>& fleet() const { return fleet_; }
  const std::shared_ptr<const stock>& tools() const { return stock_; }

  /// Null without EMBEDDINGS_URL.
  const std::shared_ptr<embedder>& vectors() const { return vectors_; }

private:
  std::shared_ptr<const fleet_state> fleet_;
  std::shared_ptr<const stock> stock_;
  std::shared_ptr<embedder> vectors_;
  std::vector<server_record> servers_;
  std::vector<const server_record*> awaited_;
  std::vector<const server_record*> troubled_;
};

} // namespace graph_os::cataloguing
