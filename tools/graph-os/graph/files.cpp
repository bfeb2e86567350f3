#include "tools/graph-os/graph/files.hpp"

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/operations.hpp"
#include "actors/graph/store/schema.hpp"
#include "actors/graph/transfer/transfer.hpp"
#include "actors/storage/unknown_outcome.hpp"
#include "config/base/crypto.hpp"
#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/graph/progress_bar.hpp"
#include "tools/graph-os/service/desk.hpp"

namespace graph_os {
namespace {

constexpr size_t max_import_bytes = size_t{4} << 30;
constexpr int bulk_cache_kib = 128 << 10;

graph::file_format format_of(const cli::arguments& typed, const std::filesystem::path& file) {
  const std::string extension = lower(file.extension().string());
  const std::string name =
      typed.get("--format", extension == ".csv" || extension == ".tsv" ? "csv" : "jsonl");
  if (name == "csv")
    return graph::file_format::csv;
  if (name == "server-memory" || name == "memory")
    return graph::file_format::server_memory;
  if (name != "jsonl")
    throw cli::stop{cli::exit_code::wrong_usage, "--format is jsonl, csv or server-memory"};
  return graph::file_format::json_lines;
}

/// Runs `work` in one transaction on the process identity's graph, between two audit records.
void on_own_graph(const std::string& command, storage::access mode,
                  const std::function<void(graph::transaction&)>& work) {
  const desk own;
  const tier needed = mode == storage::access::write ? tier::write : tier::read;
  const auto note = [&, id = random_id()](std::string_view outcome) {
    own.record({.call_id = id, .tool = command, .tier = needed, .outcome = outcome});
  };
  const auto stop_with = [&](std::string_view outcome, const std::string& message) {
    note(outcome);
    throw cli::stop{cli::exit_code::failed, message};
  };
  if (!own.caller->scopes.covers(needed))
    stop_with("denied", fmt::format("{} needs the scope {}", command, to_string(needed)));
  note("started");
  try {
    storage::store store = graph::graph_store(graph::graph_name(*own.caller), own.engine->speaks());
    store.cache_kib = bulk_cache_kib;
    // A person is watching, and can stop it.
    const graph::limits unlimited{std::chrono::years{1}, SIZE_MAX / 2};
    graph::transact(*own.engine->open(store), mode, unlimited, work);
  } catch (const std::runtime_error& cause) {
    stop_with(
        "tool_error",
        fmt::format("{}.{}", cause.what(),
                    storage::unknown_outcome::caused(cause.what()) ? "" : " Nothing was changed."));
  }
  note("ok");
}

void import_file(graph::loader& into, const std::string& file, graph::file_format format) {
  const auto text =
      file == "-" ? read_all(STDIN_FILENO, max_import_bytes) : read_file(file, max_import_bytes);
  if (!text)
    graph::invalid("{}: {}", printable(file), text.error().message);
  progress_bar bar{text->size()};
  into.start_file(printable(file));
  try {
    graph::import_text(into, *text, format, [&](size_t left) { bar.show(text->size() - left); });
  } catch (const graph::problem& cause) {
    graph::invalid("{}: {}", printable(file), cause.what());
  }
}

} // namespace

std::string changes_in_words(std::string_view counts) {
  std::string words;
  for (const auto& [key, count] : wire::object{counts})
    words += fmt::format("{}{}: {}", words.empty() ? "" : ", ", wire::to_string(key), count);
  std::replace(words.begin(), words.end(), '_', ' ');
  return words.empty() ? "no changes" : words;
}

cli::exit_code import_graph(const cli::arguments& typed) {
  std::vector<std::pair<std::string, graph::file_format>> files;
  for (const std::string& file : typed.all("FILE"))
    files.emplace_back(file, format_of(typed, file));
  std::string counts;
  on_own_graph("graph import", storage::access::write, [&](graph::transaction& graph) {
    graph::loader into = graph::file_loader(graph);
    for (const auto& [file, format] : files)
      import_file(into, file, format);
    into.finish();
    counts = graph::to_json(graph::describe(graph.changed()));
  });
  fmt::print("{}\n", typed.has("--json") ? counts : changes_in_words(counts));
  return cli::exit_code::fine;
}

cli::exit_code export_graph(const cli::arguments& typed) {
  const std::string file = typed.get("FILE", "-");
  const graph::file_format format = format_of(typed, file);
  if (std::error_code unknown; file != "-" && std::filesystem::exists(file, unknown))
    throw cli::stop{cli::exit_code::failed, printable(file) + " exists, and is not overwritten"};
  std::string text;
  on_own_graph("graph export", storage::access::read, [&](graph::transaction& graph) {
    graph::export_text(graph, format, [&](std::string_view piece) { text += piece; });
  });
  if (file != "-")
    cli::or_stop(write_file(file, text).transform_error([&](const error& cause) {
      return error{fmt::format("{} cannot be written: {}", printable(file), cause.message)};
    }));
  else
    cli::or_stop(
        write_all(STDOUT_FILENO, ::isatty(STDOUT_FILENO) == 1 ? printable(text, "\n") : text));
  return cli::exit_code::fine;
}

} // namespace graph_os
