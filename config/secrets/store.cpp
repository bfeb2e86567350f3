#include "config/secrets/store.hpp"

#include <algorithm>

#include "config/base/files.hpp"

namespace graph_os::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format_line = "graph-os secret 1\n";
constexpr std::string_view secret_suffix = ".secret";
constexpr size_t largest_secret = 1 << 20;

expected<fs::path> secret_file(const fs::path& folder, std::string_view name) {
  return check_secret_name(name).transform(
      [&] { return folder / fmt::format("{}{}", name, secret_suffix); });
}

std::unexpected<error> store_failure(std::string_view cause) {
  return fail("the secret store in the state folder cannot be used: {}", cause);
}

expected<descriptor> lock_secret(const fs::path& file) {
  auto folder = file.parent_path();
  std::error_code ignored;
  auto made = fs::exists(folder.parent_path(), ignored) ? expected<void>{}
                                                        : make_private_folder(folder.parent_path());
  auto lock = made.and_then([&] { return make_private_folder(folder); }).and_then([&] {
    return lock_file(fs::path{file}.replace_extension(".lock"));
  });
  if (!lock)
    return store_failure(lock.error().message);
  return lock;
}

expected<void> write_secret(const fs::path& file, std::string_view value) {
  if (value.size() > largest_secret)
    return fail("a secret may be {} bytes at most", largest_secret);
  if (auto written = write_file(file, fmt::format("{}{}", format_line, value)); !written)
    return store_failure(written.error().message);
  return {};
}

} // namespace

expected<void> check_secret_name(std::string_view name) {
  auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 128 || name.starts_with('.') ||
      !std::ranges::all_of(name, allowed))
    return fail(
        "a secret's name is 1 to 128 letters, digits, dots, dashes and underscores, and "
        "starts with no dot");
  return {};
}

expected<std::optional<std::string>> secret_store::get(std::string_view name) const {
  auto file = secret_file(folder_, name);
  if (!file)
    return fail(file.error());
  if (std::error_code cause; !fs::exists(*file, cause) && !cause)
    return std::nullopt;
  auto content = read_file(*file, format_line.size() + largest_secret);
  if (!content)
    return store_failure(content.error().message);
  if (!content->starts_with(format_line))
    return fail("the stored secret \"{}\" is damaged or from a newer graph-os; set it again", name);
  return content->substr(format_line.size());
}

expected<void> secret_store::set(std::string_view name, std::string_view value) const {
  return secret_file(folder_, name).and_then([&](const fs::path& file) {
    return lock_secret(file).and_then([&](const descriptor&) { return write_secret(file, value); });
  });
}

expected<bool> secret_store::remove(std::string_view name) const {
  auto file = secret_file(folder_, name);
  auto lock = file.and_then(lock_secret);
  if (!lock)
    return fail(lock.error());
  std::error_code cause;
  bool removed = fs::remove(*file, cause);
  if (cause)
    return store_failure(cause.message());
  return removed;
}

expected<std::vector<std::string>> secret_store::list() const {
  std::vector<std::string> names;
  std::error_code cause;
  for (const auto& entry : fs::directory_iterator{folder_, cause})
    if (entry.path().extension() == secret_suffix)
      names.push_back(entry.path().stem());
  if (cause && cause != std::errc::no_such_file_or_directory)
    return store_failure(cause.message());
  std::ranges::sort(names);
  return names;
}

expected<std::string> secret_store::update(std::string_view name, const change& make) const {
  auto file = secret_file(folder_, name);
  auto lock = file.and_then(lock_secret);
  if (!lock)
    return fail(lock.error());
  return get(name).and_then(make).and_then([&](const std::string& value) {
    return write_secret(*file, value).transform([&] { return value; });
  });
}

} // namespace graph_os::config
