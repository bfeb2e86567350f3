#pragma once

#include "actors/graph/transfer/loader.hpp"

namespace graph_os::graph {

enum class file_format {
  json_lines,
  csv,
  /// The JSON lines of the reference memory server. Import reads them as `json_lines` too.
  server_memory,
};

/// Told how many bytes are still to be read.
using progress = std::function<void(size_t)>;

/// Loads a file's contents into a write transaction. A problem names its line.
void import_text(transaction& graph, std::string_view text, file_format format,
                 const progress& report);

/// For several files: `start_file` and `import_text` for each, and then `finish`.
loader file_loader(transaction& graph);
void import_text(loader& into, std::string_view text, file_format format, const progress& report);

/// Writes the whole graph, piece by piece, in a form that imports to the same graph.
void export_text(transaction& graph, file_format format,
                 const std::function<void(std::string_view)>& write);

void import_csv(loader& into, std::string_view text, const progress& report);

/// The columns of a CSV export.
inline const std::vector<std::string> csv_export_header{"node_id",   "labels",   "source_id",
                                                        "target_id", "rel_type", "properties"};

constexpr int64_t json_lines_version = 1;

} // namespace graph_os::graph
