#include "tools/graph-os/cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <iostream>

#include "config/base/text.hpp"

namespace graph_os::cli {
namespace {

size_t characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

} // namespace

void print_table(const table& rows) {
  constexpr size_t gap = 2;
  constexpr size_t narrowest_last_column = 24;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters(printable(row[i])));
  }
  winsize window{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      auto cell = printable(row[i]);
      if (i + 1 < row.size())
        cell.append(widths[i] + gap - characters(cell), ' ');
      else if (auto used = characters(line); window.ws_col > 0)
        cell = shortened(cell,
                         std::max<size_t>(window.ws_col, used + narrowest_last_column) - used - 1);
      line += cell;
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_json(std::string_view text) {
  fmt::print("{}\n", printable(text, "\n\t"));
}

bool has_terminal() {
  return ::isatty(STDIN_FILENO) == 1 && ::isatty(STDERR_FILENO) == 1;
}

bool ask_yes(std::string_view question) {
  fmt::print(stderr, "{} [y/N] ", printable(question, "\n"));
  std::string line;
  std::getline(std::cin, line);
  line = lower(trim(line));
  return line == "y" || line == "yes";
}

} // namespace graph_os::cli
