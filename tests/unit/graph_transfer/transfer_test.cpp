#include <random>

#include "tests/support/graph.hpp"

using Catch::Contains;
using graph_os::graph::file_format;
using graph_os::test::scratch_graph;
namespace graph = graph_os::graph;

namespace {

/// The export of a graph that has loaded `text`, or why it did not.
std::string loaded(std::string_view text, file_format format = file_format::csv) {
  scratch_graph scratch;
  const std::string outcome = scratch.load(text, format);
  return outcome.starts_with('{') ? scratch.exported() : outcome;
}

void fill_awkwardly(scratch_graph& scratch, unsigned seed) {
  std::mt19937 dice{seed};
  const std::vector<std::string> names{"a",    "=1+1", "'=x",  "'",           " pad ", "a,b;c",
                                       "q\"q", "l\nf", "é😀",  "007",         "[x]",   "# c",
                                       "id",   "type", "name", "observations"};
  const auto name = [&] { return names[dice() % names.size()]; };
  const auto properties = [&] {
    const graph::list values{name(),
                             int64_t{-7},
                             2.0,
                             true,
                             "",
                             "\r\n",
                             graph::strings({name()}),
                             graph::value(graph::map{{name(), {}}})};
    graph::map entries;
    for (size_t count = dice() % 4; count > 0; --count)
      entries[name()] = values[dice() % values.size()];
    return graph::value(entries);
  };
  scratch.within(graph_os::storage::access::write, [&](graph::transaction& into) {
    std::vector<graph::node_key> keys;
    for (const std::string& id : names) {
      std::vector<std::string> labels{name(), "Second"};
      labels.resize(dice() % 3);
      keys.push_back(into.add({id, labels, properties()}));
    }
    for (int i = 0; i < 40; ++i)
      into.add(keys[dice() % 4], i % 2 == 0 ? "T" : name(), keys[dice() % keys.size()],
               properties());
  });
}

} // namespace

TEST_CASE("an export imports to the same graph, and importing it again changes nothing") {
  const auto format =
      GENERATE(file_format::json_lines, file_format::csv, file_format::server_memory);
  scratch_graph original;
  fill_awkwardly(original, GENERATE(range(0U, 8U)));
  scratch_graph copy;
  REQUIRE_THAT(copy.load(original.exported(format), format), Contains("nodes_created"));
  CHECK(copy.exported() == original.exported());
  CHECK(copy.load(original.exported(format), format) == "{}");
}

TEST_CASE_METHOD(scratch_graph, "a CSV export holds no cell that a spreadsheet would run") {
  write(R"({"action": "add_node", "node_id": "=1+1", "node_type": "@x"})");
  CHECK_THAT(exported(file_format::csv), Contains(R"("'=1+1","'@x")"));
}

TEST_CASE_METHOD(scratch_graph, "server-memory's file is read, and written back as it was") {
  const std::string entity =
      R"({"entityType":"person","name":"Ada","observations":["Born 1815"],"type":"entity"})";
  const std::string relation =
      R"({"type":"relation","from":"Ada","to":"Unlisted","relationType":"knows"})";
  load(relation + '\n' + entity, file_format::json_lines);
  CHECK(rows("MATCH (a:person {name: 'Ada'})-[:knows]->(b) RETURN a.observations, b.id") ==
        R"([[["Born 1815"],"Unlisted"]])");
  CHECK_THAT(exported(file_format::server_memory), Contains(entity) && Contains(relation));
}

TEST_CASE("a CSV file gives the same graph however it was saved") {
  const std::string clean = loaded("id,type,zip,size,ok\na,T,007,1.5,true\nb,T,123,,false\n");
  CHECK_THAT(clean, Contains(R"({"ok":true,"size":1.5,"zip":"007"})") &&
                        Contains(R"({"ok":false,"zip":"123"})"));
  for (const char* saved :
       {"\ufeffid,type,zip,size,ok\r\na,T,007,1.5,TRUE\r\nb,T,123,,FALSE",
        "sep=;\rID;Type;zip;size;ok;\r\ra;T;007;1,5;true;\r;;;;;\rb;T;123;N/A;false;\r",
        "My nodes\n# by id, then type\n\nNode ID\tLabel\tzip\tsize\tok\n a "
        "\tT\t\"007\"\t1.50\ttrue\nb\tT\t123\t\tfalse\n"})
    CHECK(loaded(saved) == clean);
}

TEST_CASE("a column of dates is stored in ISO 8601, or refused if it is ambiguous") {
  const std::string clean = loaded("id,day\na,2024-02-01\nb,2023-11-25\n");
  for (const char* saved :
       {"id,day\na,01/02/2024\nb,25/11/2023", "id,day\na,2/1/2024\nb,11/25/2023",
        "id,day\na,1 Feb 2024\nb,25.11.2023"})
    CHECK(loaded(saved) == clean);
  CHECK_THAT(loaded("id,day\na,01/02/2024"), Contains("line 2") && Contains(":dmy"));
  CHECK_THAT(loaded("id,day:mdy\na,01/02/2024"), Contains("2024-01-02"));
}

TEST_CASE("a bad file is refused by its line") {
  CHECK_THAT(loaded("id,size\na,2\nb,\"1,234\"\n"), Contains("line 3") && Contains("two ways"));
  CHECK_THAT(loaded("id,size:string\nb,\"1,234\"\n"), Contains(R"("size":"1,234")"));
  for (const std::string odd : {"$5", "(5)", "5-", "1 234", "５", "#DIV/0!"})
    CHECK_THAT(loaded("id,x\na,1\nb,2\nc," + odd), Contains("line 4") && Contains(":string"));
  CHECK_THAT(loaded("id,x\na,1\nTotal,1\n"), Contains("line 3") && Contains("sum"));
  CHECK_THAT(loaded("id,x\na,1,2\n"), Contains("line 2") && Contains("no name"));
  CHECK_THAT(loaded("id,x\na,\"open\nb,2\n"), Contains("line 2: a quote is never closed"));
  CHECK_THAT(loaded("id,x\na,caf\xe9\n"), Contains("line 2: the file is not UTF-8"));
  CHECK_THAT(loaded("name,x\na,1\n"), Contains("no header"));
  CHECK_THAT(loaded("source,target,type\na,b,T\n"), Contains("line 2: no node has the id"));
  CHECK_THAT(loaded(R"({"type":"graph-os","version":2})", file_format::json_lines),
             Contains("version 2"));
}

TEST_CASE_METHOD(scratch_graph, "an import that fails changes nothing") {
  CHECK_THAT(load("{\"id\": \"a\"}\n\n{\"id\": ", file_format::json_lines),
             Contains("line 3: not valid JSON"));
  CHECK(rows("MATCH (n) RETURN count(n)") == "[[0]]");
}

TEST_CASE("rows for one id may add to each other, but not disagree") {
  CHECK(loaded("id,x,y\na,1,\na,1,2\n") == loaded("id,x,y\na,1,2\n"));
  CHECK_THAT(loaded("id,x,y\na,1,\na,,2\na,1,3\n"),
             Contains(R"(line 4: the id "a" already has another "y" (line 3))"));
}

TEST_CASE_METHOD(scratch_graph, "a later import overwrites a property") {
  load("id,x\na,1\n", file_format::csv);
  load("id,x\na,2\n", file_format::csv);
  CHECK(rows("MATCH (n) RETURN n.x") == "[[2]]");
}
