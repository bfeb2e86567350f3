#include <fmt/format.h>
#include <cmath>
#include <random>
#include <set>

#include "config/base/text.hpp"
#include "tests/support/graph.hpp"

namespace graph_os::test {
namespace {

struct random_graph : scratch_graph {
  std::string any(const std::vector<std::string>& choices) {
    return choices[dice() % choices.size()];
  }

  /// Values on the edges of what the index can tell apart.
  std::string any_value() {
    const std::string long_text(64, 'x');
    return any({"0",
                "-0.0",
                "1",
                "1.0",
                "-1.5",
                "9007199254740992",
                "9007199254740993",
                "''",
                "'a'",
                "'ab'",
                "'é'",
                "'" + long_text + "'",
                "'" + long_text + "a'",
                "'" + long_text + "b'",
                "true",
                "false",
                "[1]",
                "[1.0]",
                "[1, 2]",
                "{k: 1}",
                "null"});
  }

  void grow(int nodes, int edges) {
    for (int i = 0; i < nodes; ++i)
      change(
          fmt::format("CREATE (:{} {{id: 'n{}', v: {}}})", any({"A", "B", "A:B"}), i, any_value()));
    for (int i = 0; i < edges; ++i)
      change(fmt::format("MATCH (a {{id: 'n{}'}}), (b {{id: 'n{}'}}) CREATE (a)-[:{}]->(b)",
                         dice() % nodes, dice() % nodes, any({"S", "T"})));
  }

  std::mt19937 dice{8};
};

} // namespace

TEST_CASE_METHOD(random_graph, "an index finds exactly what a full scan finds, as nodes change") {
  grow(40, 0);
  const auto any_test = [&] {
    const std::string comparison = any({"=", "<", "<=", ">", ">=", "STARTS WITH"});
    return any({"n.v " + comparison + ' ' + any_value(), any_value() + ' ' + comparison + " n.v",
                "n.v IN [" + any_value() + ',' + any_value() + ']', "n:A", "n.id >= 'n2'"});
  };
  for (int round = 0; round < 300; ++round) {
    change(fmt::format("MATCH (n {{id: 'n{}'}}) {}", dice() % 40,
                       any({"SET n.v = " + any_value(), "SET n:A", "REMOVE n:A"})));
    const std::string condition = any_test() + any({" AND ", " OR "}) + any_test();
    const std::string indexed = rows("MATCH (n) WHERE " + condition + " RETURN n.id ORDER BY n.id");
    INFO(condition);
    REQUIRE(indexed.starts_with('['));
    REQUIRE(indexed == rows("MATCH (n) WITH n WHERE " + condition + " RETURN n.id ORDER BY n.id"));
  }
}

TEST_CASE_METHOD(random_graph, "DISTINCT and grouping join exactly the values that are equal") {
  for (int round = 0; round < 500; ++round) {
    const std::string a = any_value();
    const std::string b = any_value();
    const std::string both = fmt::format("UNWIND [{}, {}] AS v ", a, b);
    const bool same = a == b || rows(fmt::format("RETURN {} = {}", a, b)) == "[[true]]";
    INFO(both);
    for (const auto* joined : {"WITH DISTINCT v", "WITH [v] AS k, count(*) AS n"})
      REQUIRE(rows(both + joined + " RETURN count(*)") == (same ? "[[1]]" : "[[2]]"));
  }
}

TEST_CASE("rows of empty values, and of large neighbouring integers, do not share a hash") {
  using namespace graph;
  constexpr int64_t large = int64_t{1} << 62;
  const list cells{value{},       false,        int64_t{0}, std::nan(""), "",
                   value{list{}}, value{map{}}, large,      large + 1};
  std::set<size_t> hashes;
  for (const value& first : cells)
    for (const value& second : cells)
      hashes.insert(alike{}(list{first, second}));
  CHECK(hashes.size() == cells.size() * cells.size());
}

TEST_CASE_METHOD(random_graph, "a pattern matches the same whichever node the search starts from") {
  grow(7, 12);
  const auto any_hop = [&] {
    const std::string inside = any({"", ":S", ":S|T"}) + any({"", "", "*0..1", "*1..2"});
    return any({"-[" + inside + "]->", "<-[" + inside + "]-", "-[" + inside + "]-"});
  };
  for (int round = 0; round < 40; ++round) {
    const std::string match =
        "MATCH p = (a)" + any_hop() + any({"(b)", "(b:A)"}) + any_hop() + "(c) RETURN p ORDER BY p";
    INFO(match);
    const std::string planned = rows(match);
    REQUIRE(planned.starts_with('['));
    for (const std::string start : {"MATCH (a) ", "MATCH (b) ", "MATCH (c) ", "MATCH (a), (c) "})
      REQUIRE(rows(start + match) == planned);
  }
}

TEST_CASE_METHOD(random_graph, "DISTINCT after a variable length finds the ends of all trails") {
  dice.seed(GENERATE(range(0U, test::on_postgres() ? 1U : 6U)));
  grow(8, 9);
  for (const std::string length : {"*", "*0..", "*1", "*..2", "*..3", "*..4", ":S*", "*0"}) {
    for (const std::string arrow : {"", ">"}) {
      const std::string rest =
          fmt::format("{}]-{}(b) RETURN DISTINCT a.id, b.id ORDER BY a.id, b.id", length, arrow);
      INFO(rest);
      // Naming the relationships makes it follow every trail.
      CHECK(rows("MATCH (a)-[" + rest) == rows("MATCH (a)-[named" + rest));
    }
  }
}

TEST_CASE_METHOD(random_graph, "the shortest paths are the shortest of all paths") {
  grow(9, 11);
  for (const std::string hop : {"-[*]->", "-[*]-", "<-[:S*..2]-", "-[*2..]-"}) {
    const std::string ends = "MATCH (a), (b) WHERE a <> b ";
    const std::string shortest = fmt::format(
        "{}MATCH p = (a){}(b) WITH a, b, min(length(p)) AS least, collect(p) AS every ", ends, hop);
    INFO(hop);
    const std::string all =
        rows(fmt::format("{}MATCH p = allShortestPaths((a){}(b)) RETURN p ORDER BY p", ends, hop));
    REQUIRE(all.starts_with("[["));
    CHECK(all ==
          rows(shortest + "UNWIND every AS p WITH p WHERE length(p) = least RETURN p ORDER BY p"));
    CHECK(rows(fmt::format(
              "{}MATCH p = shortestPath((a){}(b)) RETURN a.id, b.id, length(p) ORDER BY a, b", ends,
              hop)) == rows(shortest + "RETURN a.id, b.id, least ORDER BY a, b"));
  }
}

TEST_CASE_METHOD(random_graph, "a mangled query is answered or refused, and nothing worse") {
  grow(4, 6);
  const std::vector<std::string> queries{
      ("MATCH p = ( a :A { v : 1 } ) - [ r :S * 1 .. 2 ] -> ( b ) WHERE a . v < 2 RETURN DISTINCT "
       "b "
       ", p"),
      ("MATCH ( a ) WITH a , count ( * ) AS r ORDER BY r SKIP 1 WHERE ( a ) -- ( ) RETURN a { .* , "
       "r }"),
      "UNWIND [ 1 , null ] AS a MERGE ( b :B ) ON MATCH SET b . v = a WITH * DETACH DELETE b",
      ("MATCH ( a ) , ( b ) RETURN [ p IN nodes ( shortestPath ( ( a ) - [ r * 0 .. ] - ( b ) ) ) "
       "| "
       "p ]"),
      ("MATCH ( a ) RETURN CASE a WHEN 1 THEN reduce ( b = 0 , r IN collect ( a ) | b + r ) END , "
       "a")};
  size_t answered = 0;
  for (int round = 0; round < 1500; ++round) {
    const std::string original = any(queries);
    std::vector<std::string> words;
    for (std::string_view word : split(original, " "))
      words.emplace_back(word);
    const std::string donor = any(queries);
    const auto spare = split(donor, " ");
    words[dice() % words.size()] = any({"", std::string{spare[dice() % spare.size()]}, any(words)});
    answered += change(fmt::format("{}", fmt::join(words, " "))).starts_with('{') ? 1 : 0;
  }
  CHECK(answered > 100);
}

} // namespace graph_os::test
