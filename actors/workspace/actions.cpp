#include "actors/workspace/actions.hpp"

#include <cstring>

#include "actors/protocol/tokens.hpp"
#include "actors/storage/disk.hpp"
#include "actors/workspace/folder.hpp"
#include "config/base/crypto.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"

namespace graph_os::workspace {
namespace {

problem bad_argument(const std::string& message) {
  return {problem::cause::bad_argument, message};
}

std::string_view needed(const json& arguments, std::string_view name) {
  if (!member(arguments, name).is_string())
    throw bad_argument(fmt::format("this action needs `{}`", name));
  return string_member(arguments, name);
}

bool is_base64(const json& arguments) {
  return string_member(arguments, "encoding") == "base64";
}

std::vector<size_t> places_of(std::string_view part, std::string_view text) {
  std::vector<size_t> places;
  for (const char* at = text.data();
       (at = static_cast<const char*>(::memmem(at, text.end() - at, part.data(), part.size())));
       at += part.size())
    places.push_back(at - text.data());
  return places;
}

std::string with_crlf(std::string_view text) {
  std::string out;
  for (char c : text)
    out.append(c == '\n' && !out.ends_with('\r') ? "\r" : "") += c;
  return out;
}

std::string edited(const std::string& text, const json& arguments, size_t& replaced) {
  std::string before{needed(arguments, "old_text")};
  std::string after{needed(arguments, "new_text")};
  if (before.empty())
    throw bad_argument("`old_text` is empty");
  // Models write \n whatever the file has.
  if (auto breaks = std::ranges::count(text, '\n');
      breaks > 0 && breaks == std::ssize(places_of("\r\n", text))) {
    before = with_crlf(before);
    after = with_crlf(after);
  }
  auto places = places_of(before, text);
  if (places.empty())
    throw bad_argument("`old_text` is not in the file; read it, and copy the text exactly");
  if (places.size() > 1 && member(arguments, "replace_all") != true)
    throw bad_argument(
        fmt::format("`old_text` is in the file {} times; give more of its "
                    "surroundings, or set `replace_all`",
                    places.size()));
  if (text.size() + places.size() * after.size() > largest_file + places.size() * before.size())
    throw problem{problem::cause::too_large, fmt::format("it would pass {} bytes", largest_file)};
  std::string out;
  size_t copied = 0;
  for (auto at : places) {
    out.append(text, copied, at - copied).append(after);
    copied = at + before.size();
  }
  replaced = places.size();
  return out.append(text, copied);
}

mcp::result list_entries(const folder& files, const json& arguments) {
  auto entries =
      files.list(string_member(arguments, "path"), member(arguments, "recursive") == true);
  json listed{{"entries", json::array()}};
  if (entries.size() > most_entries)
    listed["truncated"] = true;
  for (const auto& one : std::span{entries}.first(std::min(entries.size(), most_entries))) {
    auto& added = listed["entries"].emplace_back(json{{"path", one.path}, {"type", one.type}});
    if (one.type == "file")
      added["bytes"] = one.bytes;
  }
  return mcp::structured_result(dump(listed));
}

mcp::result read_content(const folder& files, const json& arguments) {
  auto content = files.read(needed(arguments, "path"));
  if (is_base64(arguments))
    return mcp::text_result(to_base64(content));
  if (!wire::is_utf8(content))
    throw bad_argument("it is not UTF-8 text; read it with `encoding: \"base64\"`");
  return mcp::text_result(content);
}

std::string content_to_write(const json& arguments) {
  std::string content{needed(arguments, "content")};
  if (!is_base64(arguments))
    return content;
  std::erase_if(content, [](char c) { return c == '\n' || c == '\r'; });
  if (auto bytes = from_base64(content))
    return *bytes;
  throw bad_argument("`content` is not base64");
}

mcp::result change_file(const std::filesystem::path& root, const folder& files,
                        std::string_view action, const json& arguments) {
  auto path = needed(arguments, "path");
  wire::writer done;
  done.text("path", path);
  auto with_room = [&](std::string content) {
    if (auto room = storage::check_disk_room(root, content.size()); !room)
      throw problem{problem::cause::too_large, room.error().message};
    done.number("bytes", std::ssize(content));
    return content;
  };
  if (action == "write") {
    files.write(path, with_room(content_to_write(arguments)));
  } else if (action == "edit") {
    size_t replaced = 0;
    files.edit(path, [&](const std::string& text) {
      return with_room(edited(text, arguments, replaced));
    });
    done.number("replacements", static_cast<int64_t>(replaced));
  } else if (action == "delete") {
    files.remove(path);
    done.flag("deleted", true);
  } else {
    throw bad_argument("there is no such action");
  }
  return mcp::structured_result(done.finish());
}

} // namespace

mcp::outcome run_action(const std::filesystem::path& root, const caller& from,
                        const json& arguments) {
  auto action = string_member(arguments, "action");
  try {
    auto files = folder::open(root);
    if (!from.local)
      files = files.own_folder(from.who.key);
    return action == "list"   ? list_entries(files, arguments)
           : action == "read" ? read_content(files, arguments)
                              : change_file(root, files, action, arguments);
  } catch (const problem& failed) {
    using enum problem::cause;
    auto text =
        fmt::format("Cannot {} {}: {}.", action,
                    wire::quote(shortened(string_member(arguments, "path"), 200)), failed.what());
    if (failed.why == other)
      return mcp::text_result(text, true);
    return mcp::refusal{failed.why == missing     ? mcp::refusal_code::not_found
                        : failed.why == too_large ? mcp::refusal_code::too_large
                                                  : mcp::refusal_code::invalid_arguments,
                        text};
  }
}

} // namespace graph_os::workspace
