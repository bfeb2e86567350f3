#include "tests/support/graph.hpp"

using Catch::Contains;
using Catch::StartsWith;
using graph_os::test::scratch_graph;
using namespace std::chrono_literals;

namespace {

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

struct cities : scratch_graph {
  cities() {
    change(R"(CREATE (a:City {id: 'a'}), (b:City:Closed {id: 'b'}), (c:City {id: 'c'}),
                     (d:City {id: 'd'}), (e:Town {id: 'e'}), (:Town {id: 'alone'}),
                     (a)-[:ROAD {km: 1}]->(b), (b)-[:ROAD {km: 9}]->(d), (a)-[:ROAD {km: 2}]->(c),
                     (c)-[:ROAD {km: 2}]->(e), (e)-[:RAIL {km: 2}]->(d))");
  }
};

} // namespace

TEST_CASE_METHOD(scratch_graph, "expressions give what Cypher defines") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + 2 * 3 ^ 2, -2 ^ 2, 7 / 2, -7 % 3, 7 / 2.0", "19.0,4.0,3,-1,3.5"},
      {"-9223372036854775808, 0x1f, 0o17, 1e3, .5", "-9223372036854775808,31,15,1000.0,0.5"},
      {"9007199254740993 = 9007199254740992.0, 1 = 1.0, 1 < 'a', 0.0 / 0.0",
       R"(false,true,null,"NaN")"},
      {"1 < 2 < 3, 1 < 3 < 2, NOT 1 = 2, null OR true, null AND true, true XOR null",
       "true,false,true,true,null,null"},
      {"[1, null] = [1, 2], [1, null] = [2, 2], 3 IN [1, null], null IN []",
       "null,false,null,false"},
      {"[1, 2, 3][-1], [1][5], [1, 2, 3][1..], [1, 2, 3][..-1], {a: 1}['a']",
       "3,null,[2,3],[1,2],1"},
      {"'a' + 1, [1] + 2, 'ab' STARTS WITH 'a', 1 CONTAINS 'a'", R"("a1",[1,2],true,null)"},
      {"'Bob' =~ '(?i)b.b', 'Bobby' =~ 'Bob', 'ab' =~ 'a|ab'", "true,false,true"},
      {"toUpper('éa'), size('né😀'), reverse('né'), substring('héllo', 1, 2)",
       R"("ÉA",3,"én","él")"},
      {R"(trim(' a '), left('abc', 2), right('abc', 9), '\ud83d\ude00')", R"("a","ab","abc","😀")"},
      {"split('a,,b', ','), replace('aXbX', 'X', '--')", R"(["a","","b"],"a--b--")"},
      {"toInteger('4.9'), toInteger('x'), toFloat('1.5'), toString(2.0)", R"(4,null,1.5,"2.0")"},
      {"round(2.5), round(-2.5), round(1.256, 2), abs(-3), sign(-0.1)", "3.0,-2.0,1.26,3,-1"},
      {"range(5, 1, -2), range(1, 0), tail([1, 2]), head([]), keys({b: 1})",
       R"([5,3,1],[],[2],null,["b"])"},
      {"[x IN [1, 2, 3] WHERE x > 1 | x * 2], reduce(s = 0, x IN [1, 2] | s + x)", "[4,6],3"},
      {"all(x IN [1, null] WHERE x = 1), any(x IN [null, 1] WHERE x = 1)", "null,true"},
      {"none(x IN [] WHERE x), single(x IN [1, 1, null] WHERE x = 1)", "true,false"},
      {"CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, CASE WHEN null THEN 1 ELSE 2 END", R"("b",2)"},
  };
  for (const auto& [expressions, wanted] : cases)
    CHECK(rows("RETURN " + expressions) == "[[" + wanted + "]]");
  CHECK(rows("UNWIND [2, 4, 4, 4, 5, 5, 7, 9] AS x RETURN stDevP(x), avg(x), sum(DISTINCT x)") ==
        "[[2.0,5.0,27]]");
  CHECK_THAT(rows("RETURN 9223372036854775807 + 1"), Contains("IntegerOverflow"));
  CHECK_THAT(rows("RETURN -9223372036854775808 / -1"), Contains("IntegerOverflow"));
  CHECK_THAT(rows("RETURN 1 % 0"), Contains("DivisionByZero"));
  CHECK_THAT(rows("RETURN toLower(1)"), Contains("toLower(): expected a string"));
}

TEST_CASE_METHOD(cities, "patterns work as conditions, counts and lists") {
  CHECK(rows("MATCH (n) WHERE NOT (n)--() RETURN n.id") == R"([["alone"]])");
  CHECK(rows("MATCH (n) WHERE EXISTS { MATCH (n)-[r]->() WHERE r.km > 5 } RETURN n.id") ==
        R"([["b"]])");
  CHECK(rows("MATCH (n {id: 'a'}) RETURN COUNT { (n)-->() }, [(n)-->(m:Closed) | m {.id, k: 1}]") ==
        R"([[2,[{"id":"b","k":1}]]])");
  CHECK(rows("MATCH (n:Closed|Town) RETURN count(n)") == "[[3]]");
}

TEST_CASE_METHOD(cities, "a shortest path is the shortest that meets the conditions") {
  const auto route = [&](const std::string& condition) {
    return rows("MATCH p = shortestPath(({id: 'a'})-[rs*]->({id: 'd'})) WHERE " + condition +
                " RETURN [n IN nodes(p) | n.id]");
  };
  const std::string detour = R"([[["a","c","e","d"]]])";
  CHECK(route("true") == R"([[["a","b","d"]]])");
  CHECK(route("all(r IN rs WHERE r.km < 5)") == detour);
  CHECK(route("none(n IN nodes(p) WHERE n:Closed)") == detour);
  CHECK(route("length(p) > 2") == detour);
  CHECK(route("length(p) > 3") == "[]");
  CHECK(rows("MATCH (a {id: 'a'}), (b:Town) RETURN b.id, length(shortestPath((a)-[*]-(b))) ORDER "
             "BY b.id") == R"([["alone",null],["e",2]])");
}

TEST_CASE_METHOD(scratch_graph, "n.id is the node's id unless a property says otherwise") {
  write(R"({"action": "add_node", "node_id": "plain"})");
  write(R"({"action": "add_node", "node_id": "other", "properties": {"id": 7}})");
  CHECK(rows("MATCH (n) RETURN n.id, id(n)") == R"([["plain","plain"],[7,"other"]])");
  CHECK(rows("MATCH (n {id: 'other'}) RETURN n") == "[]");
  CHECK(change("MERGE (n {id: 'plain'})") == "{}");
  CHECK_THAT(change("CREATE (:Again {id: 'plain'})"), Contains("DuplicateId"));
  change("CREATE (:Nameless)");
  CHECK_THAT(rows("MATCH (n:Nameless) RETURN n.id"), StartsWith(R"([["_:)"));
}

TEST_CASE_METHOD(scratch_graph, "a syntax error gives its position") {
  CHECK_THAT(rows("MATCH (n)\n  WHERE n.é = RETURN n"), Contains("(line 2, column 15)"));
  CHECK_THAT(rows("MATCH (n RETURN n"), Contains("found \"RETURN\" (line 1, column 10)"));
  CHECK_THAT(rows("RETURN 'open"), Contains("never closed (line 1, column 8)"));
  CHECK_THAT(rows("RETURN $absent"), Contains("$absent"));
}

TEST_CASE_METHOD(scratch_graph, "what is not supported is refused by name") {
  for (const auto& [cypher, name] : std::vector<std::pair<std::string, std::string>>{
           {"CALL db.labels()", "CALL"},
           {"FOREACH (x IN [1] | CREATE ())", "FOREACH"},
           {"LOAD CSV FROM 'a' AS l RETURN l", "LOAD CSV"},
           {"CREATE INDEX FOR (n:A) ON (n.x)", "INDEX"},
           {"RETURN datetime()", "datetime"},
           {"RETURN apoc.text.join([], '')", "apoc.text.join"},
           {"MATCH (a)-->{1,3}(b) RETURN b", "quantified"},
           {"MATCH (a:!A) RETURN a", "label expression"},
           {"MATCH (a:A|B&C) RETURN a", "label expression"},
           {"RETURN 1; RETURN 2", "more than one statement"}})
    CHECK_THAT(change(cypher), Contains(name) && Contains("not supported"));
}

TEST_CASE_METHOD(cities, "a read cannot write, and a write that fails changes nothing") {
  const std::string before = exported();
  CHECK_THAT(rows("MATCH (n:None) SET n.x = 1"), Contains("graph_write"));
  CHECK_THAT(rows("RETURN 1 AS a UNION CREATE () RETURN 1 AS a"), Contains("graph_write"));
  CHECK_THAT(change("UNWIND [1, 0] AS x CREATE ({v: 1 / x})"), Contains("DivisionByZero"));
  CHECK_THAT(change("MATCH (n) SET n.v = 0.0 / 0.0"), Contains("InvalidPropertyType"));
  CHECK_THAT(change("MATCH (n:City) DELETE n"), Contains("DETACH"));
  CHECK(exported() == before);
}

TEST_CASE_METHOD(scratch_graph, "labels, types, keys and values that look like SQL stay text") {
  const std::string odd = "`'; DROP TABLE nodes; --`";
  change("CREATE (:" + odd + " {" + odd + ": $v})-[:" + odd + "]->()",
         R"({"v": "' OR ''='\u0000"})");
  CHECK(rows("MATCH (n:" + odd + ")-[:" + odd + "]->() WHERE n." + odd +
             " STARTS WITH \"'\" RETURN n." + odd) == R"([["' OR ''='\u0000"]])");
}

TEST_CASE_METHOD(scratch_graph, "a runaway query is stopped by its budget") {
  allowed.memory = 1 << 20;
  for (const char* greedy :
       {"RETURN range(0, 9223372036854775807)", "RETURN reduce(s = 'x', i IN range(1, 60) | s + s)",
        "RETURN reduce(l = [], i IN range(1, 60) | [l, l])",
        "UNWIND range(1, 999) AS a UNWIND range(1, 999) AS b RETURN a",
        "UNWIND range(1, 999) AS a UNWIND range(1, 999) AS b RETURN size(collect(a))",
        "UNWIND range(1, 999) AS a UNWIND range(1, 999) AS b WITH a ORDER BY b RETURN count(a)"})
    CHECK_THAT(rows(greedy), Contains("memory budget"));
  CHECK(rows("UNWIND range(1, 200) AS a UNWIND range(1, 200) AS b RETURN a * b AS c ORDER BY c "
             "DESC LIMIT 1") == "[[40000]]");
  change(
      "UNWIND range(1, 12) AS i CREATE () WITH count(*) AS c MATCH (a), (b) CREATE (a)-[:T]->(b)");
  CHECK(rows("MATCH p = ()-[*]-() RETURN length(p) LIMIT 2") == "[[1],[2]]");
  CHECK(rows("MATCH ()-[*]-(b) RETURN count(DISTINCT b)") == "[[12]]");
  allowed.time = 20ms;
  CHECK_THAT(rows("MATCH ()-[*]-() RETURN count(*)"), Contains("time budget"));
  CHECK_THAT(rows("RETURN '" + repeated("a", 50) + "!b' =~ '(a+)+b'"),
             Contains("time budget") || Contains("gave up"));
}

TEST_CASE_METHOD(scratch_graph, "deep and long queries are answered or refused, within the stack") {
  CHECK_THAT(rows("RETURN " + repeated("(", 50'000) + "1"), Contains("QueryLimit"));
  CHECK_THAT(rows("RETURN " + repeated("NOT ", 50'000) + "true"), Contains("QueryLimit"));
  CHECK_THAT(rows("RETURN 1" + repeated("+1", 50'000)), Contains("QueryLimit"));
  CHECK_THAT(rows("RETURN 1" + repeated("<1", 50'000)), Contains("QueryLimit"));
  CHECK_THAT(rows("RETURN reduce(l = [], i IN range(1, 999) | [l])"), Contains("NestingLimit"));
  change("CREATE ({id: 'first'})" + repeated("-[:T]->()", 3000));
  CHECK(rows("MATCH ({id: 'first'})" + repeated("-->()", 990) + " RETURN 1" + repeated("+1", 990) +
             " AS n") == "[[991]]");
  CHECK(rows("MATCH ({id: 'first'})-[*]->(n) RETURN count(n)") == "[[3000]]");
}

TEST_CASE_METHOD(cities, "SET cannot give a node the id of another") {
  for (const std::string update : {"n.id = 'b'", "n += {id: 'b'}", "n = {id: 'b'}"})
    CHECK_THAT(change("MATCH (n {id: 'a'}) SET " + update), Contains("another node has the id"));
  CHECK(rows("MATCH (n {id: 'b'}) RETURN count(n)") == "[[1]]");
  change("MATCH (n {id: 'a'}) SET n.id = 7");
  CHECK(rows("MATCH (n {id: 7}) RETURN id(n)") == R"([["a"]])");
}
