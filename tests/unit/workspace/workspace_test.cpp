#include <fcntl.h>
#include <sys/stat.h>
#include <catch2/catch.hpp>
#include <fstream>
#include <thread>

#include "actors/workspace/actions.hpp"
#include "actors/workspace/root.hpp"
#include "config/base/json.hpp"
#include "tests/support/callers.hpp"
#include "tests/support/files.hpp"

using namespace graph_os;
namespace fs = std::filesystem;

namespace {

struct workbench {
  workbench() {
    fs::create_directories(root);
    fs::create_directories(outside);
    std::ofstream{outside / "file"} << "outside";
  }

  /// The result's text, or the refusal's code.
  std::string run(const char* action, const std::string& path, json more = json::object(),
                  const caller& from = {.local = true}) const {
    more.update({{"action", action}, {"path", path}});
    auto outcome = workspace::run_action(root, from, more);
    if (const auto* no = std::get_if<mcp::refusal>(&outcome))
      return std::string{to_string(no->code)};
    return json::parse(std::get<mcp::result>(outcome).object.text())["content"][0]["text"];
  }

  std::string write(const std::string& path, const std::string& content) const {
    return run("write", path, {{"content", content}});
  }

  std::string edit(const std::string& before, const std::string& after, bool all = false) const {
    return run("edit", "a", {{"old_text", before}, {"new_text", after}, {"replace_all", all}});
  }

  bool outside_is_untouched() const {
    return read_file(outside / "file") == "outside" &&
           std::distance(fs::directory_iterator{outside}, {}) == 1;
  }

  test::scratch_folder scratch;
  fs::path root = scratch / "work";
  fs::path outside = scratch / "outside";
};

} // namespace

TEST_CASE_METHOD(workbench, "files are written with their folders, listed, read and deleted") {
  CHECK(write("./notes//é 1.txt", "héllo") == R"({"path":"./notes//é 1.txt","bytes":6})");
  CHECK(run("read", "notes/é 1.txt") == "héllo");
  CHECK(json::parse(run("list", "", {{"recursive", true}}))["entries"] ==
        json{{{"path", "notes"}, {"type", "folder"}},
             {{"path", "notes/é 1.txt"}, {"type", "file"}, {"bytes", 6}}});
  CHECK_THAT(run("delete", "notes"), Catch::Contains("not empty"));
  run("delete", "notes/é 1.txt");
  run("delete", "notes");
  CHECK(fs::is_empty(root));
  CHECK(run("read", "notes/é 1.txt") == "not_found");
  CHECK(run("delete", ".") == "invalid_arguments");
  CHECK(run("write", "no content") == "invalid_arguments");
}

TEST_CASE_METHOD(workbench, "bytes that are not text travel as base64") {
  run("write", "a", {{"content", "/wA="}, {"encoding", "base64"}});
  CHECK(read_file(root / "a") == std::string{"\xFF\0", 2});
  CHECK(run("read", "a") == "invalid_arguments");
  CHECK(run("read", "a", {{"encoding", "base64"}}) == "/wA=");
}

TEST_CASE_METHOD(workbench, "an edit must be unambiguous, and keeps line ends and mode") {
  write("a", "one\r\ntwo\r\ntwo\r\n");
  fs::permissions(root / "a", fs::perms::owner_all);
  CHECK(edit("two", "2") == "invalid_arguments");
  CHECK(edit("three", "3") == "invalid_arguments");
  edit("one\ntwo", "1\n1½\ntwo");
  CHECK_THAT(edit("two", "two!", true), Catch::Contains(R"("replacements":2)"));
  CHECK(run("read", "a") == "1\r\n1½\r\ntwo!\r\ntwo!\r\n");
  CHECK(fs::status(root / "a").permissions() == fs::perms::owner_all);
}

TEST_CASE_METHOD(workbench, "edits at the same time are all kept, and a reader sees whole files") {
  write("a", "end");
  std::vector<std::jthread> editors;
  while (editors.size() < 3)
    editors.emplace_back([&] {
      for (int i = 0; i < 10; ++i)
        edit("end", "x end");
    });
  for (int i = 0; i < 100; ++i)
    CHECK_THAT(run("read", "a"), Catch::EndsWith("end"));
  editors.clear();
  CHECK(std::ranges::count(run("read", "a"), 'x') == 30);
}

TEST_CASE_METHOD(workbench, "no path or link leads outside") {
  fs::create_directory_symlink(outside, root / "absolute");
  fs::create_directory_symlink("../outside", root / "relative");
  fs::create_symlink("../outside/file", root / "link");
  const json anything{{"content", "x"}, {"old_text", "outside"}, {"new_text", "x"}};
  for (const std::string& path : std::vector<std::string>{
           "../outside/file", outside / "file", "absolute/file", "relative/file",
           "relative/new/file", "a/../../outside/file", std::string{"a\0b", 3}})
    for (const auto* action : {"list", "read", "write", "edit", "delete"})
      CHECK(run(action, path, anything) == "invalid_arguments");
  for (const auto* action : {"list", "read", "write", "edit"})
    CHECK(run(action, "link", anything) == "invalid_arguments");
  CHECK_THAT(run("list", "", {{"recursive", true}}), !Catch::Contains("/file"));
  run("delete", "link");
  CHECK_FALSE(fs::is_symlink(root / "link"));
  CHECK(outside_is_untouched());
}

TEST_CASE_METHOD(workbench, "a link that is swapped in during a call does not lead outside") {
  write("folder/file", "inside");
  fs::create_directory_symlink("../outside", root / "link");
  std::jthread swapping{[&](const std::stop_token& stop) {
    while (!stop.stop_requested())
      ::renameat2(AT_FDCWD, (root / "folder").c_str(), AT_FDCWD, (root / "link").c_str(),
                  RENAME_EXCHANGE);
  }};
  for (int inside = 0, refused = 0; inside < 50 || refused < 50;) {
    auto text = run("read", "folder/file");
    REQUIRE(text != "outside");
    ++(text == "invalid_arguments" ? refused : inside);
    run("delete", "folder/file");
    write("folder/file", "inside");
  }
  CHECK(outside_is_untouched());
}

TEST_CASE_METHOD(workbench, "a link within the workspace is followed, and a pipe is not opened") {
  write("real/a", "text");
  fs::create_directory_symlink("real", root / "alias");
  CHECK(run("read", "alias/a") == "text");
  REQUIRE(::mkfifo((root / "pipe").c_str(), 0600) == 0);
  CHECK(run("read", "pipe") == "invalid_arguments");
}

TEST_CASE_METHOD(workbench, "each principal has a folder of its own") {
  auto alice = test::caller_named("alice");
  auto bob = test::caller_named("../bob");
  run("write", "a", {{"content", "hers"}}, *alice);
  CHECK(read_file(root / alice->who.key / "a") == "hers");
  fs::create_directory_symlink(alice->who.key, root / bob->who.key);
  CHECK(run("read", "a", json::object(), *bob) == "invalid_arguments");
  fs::remove(root / bob->who.key);
  CHECK(run("read", "a", json::object(), *bob) == "not_found");
}

TEST_CASE_METHOD(workbench, "the root may hold nothing that graph-os trusts") {
  auto values = config::default_settings(scratch.path());
  values.workspace_root = root;
  REQUIRE(workspace::prepare_root(values));
  auto complaint = [&] {
    return workspace::prepare_root(values).transform([](auto) { return 0; }).error().message;
  };
  SECTION("the config") {
    values.workspace_root = scratch.path();
    CHECK_THAT(complaint(), Catch::Contains("the config"));
  }
  SECTION("the state folder, by way of a link") {
    fs::create_directory_symlink(outside, root / "hop");
    fs::create_directory_symlink(root / "hop", scratch / "linked");
    values.state_folder = scratch / "linked/state";
    CHECK_THAT(complaint(), Catch::Contains("the state folder"));
  }
  SECTION("a setting's secret") {
    values.audit_key_ref = "file://" + (root / "key").string();
    CHECK_THAT(complaint(), Catch::Contains("AUDIT_KEY_REF"));
  }
  SECTION("a child's secret") {
    fs::create_directories(values.config_folder);
    std::ofstream{values.mcp_config}
        << R"({"mcpServers":{"db":{"command":"db","env":{"A":"file://../work/key"}}}})";
    CHECK_THAT(complaint(), Catch::Contains("\"db\""));
  }
  SECTION("but a neighbour with a longer name is fine") {
    values.state_folder = scratch / "work-state";
    CHECK(workspace::prepare_root(values));
  }
}
