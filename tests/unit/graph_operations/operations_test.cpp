#include <random>

#include "actors/graph/operations/algorithms.hpp"
#include "tests/support/graph.hpp"

using Catch::Contains;
using namespace graph_os;

namespace {

struct people : test::scratch_graph {
  people() {
    write(R"({"action": "bulk_ingest", "nodes": [
      {"node_id": "ada", "node_type": "Person", "properties": {"born": 1815, "about": "Writes programs"}},
      {"node_id": "charles", "node_type": "Person", "properties": {"notes": [{"text": "knows ada"}]}},
      {"node_id": "engine", "node_type": "Machine", "properties": {"about": "Runs a program, 在伦敦 café"}},
      {"node_id": "loom", "node_type": "Machine"}], "edges": [
      {"source_id": "ada", "target_id": "engine", "rel_type": "WORKS_ON", "properties": {"year": 1843}},
      {"source_id": "charles", "target_id": "engine", "rel_type": "BUILT"}]})");
  }

  std::string found(std::string_view text) {
    const std::string answer = call(graph::run_search, graph::value(graph::map{{"query", text}}));
    const graph::value results = graph::parse_json(answer)["results"];
    std::string ids;
    for (const graph::value& hit : results.as_list())
      ids += (ids.empty() ? "" : " ") + hit["id"].as_string();
    return ids;
  }

  std::string analyze(std::string_view arguments) {
    return call(graph::run_analyze, graph::parse_json(arguments));
  }
};

} // namespace

TEST_CASE_METHOD(people, "adding what exists merges into it") {
  CHECK(part("created", write(R"({"action": "add_node", "node_id": "ada", "node_type": "Author",
                                  "properties": "{\"born\": null, \"died\": 1852.0}"})")) ==
        "false");
  CHECK(
      rows("MATCH (n:Person:Author) RETURN n") ==
      R"([[{"id":"ada","labels":["Author","Person"],"properties":{"about":"Writes programs","died":1852.0}}]])");
  write(R"({"action": "add_edge", "source_id": "ada", "target_id": "engine", "rel_type": "WORKS_ON",
            "properties": {"paid": false}})");
  CHECK(
      rows("MATCH ()-[r:WORKS_ON]->() RETURN r") ==
      R"([[{"properties":{"paid":false,"year":1843},"source":"ada","target":"engine","type":"WORKS_ON"}]])");
}

TEST_CASE_METHOD(people,
                 "deleting a node takes its relationships, and deleting an edge only that") {
  CHECK(
      part(
          "deleted",
          write(
              R"({"action": "delete_edge", "source_id": "ada", "target_id": "engine", "rel_type": "BUILT"})")) ==
      "false");
  CHECK(
      part(
          "changes",
          write(
              R"({"action": "delete_edge", "source_id": "charles", "target_id": "engine", "rel_type": "BUILT"})")) ==
      R"({"relationships_deleted":1})");
  CHECK(part("changes", write(R"({"action": "delete_node", "node_id": "engine"})")) ==
        R"({"nodes_deleted":1,"relationships_deleted":1})");
}

TEST_CASE_METHOD(people, "compare_and_set updates only while its conditions hold") {
  const auto* claim = R"({"action": "compare_and_set", "node_id": "ada",
                          "conditions": {"born": 1815, "owner": null}, "updates": {"owner": "me"}})";
  CHECK(part("updated", write(claim)) == "true");
  CHECK(part("updated", write(claim)) == "false");
}

TEST_CASE_METHOD(people, "a bad write is refused, names the cause and changes nothing") {
  const std::string before = exported();
  CHECK_THAT(write(R"({"action": "bulk_ingest", "nodes": [{"node_id": "x"}, {"node_type": "T"}]})"),
             Contains("nodes[1]: node_id is missing"));
  CHECK_THAT(write(R"({"action": "bulk_ingest", "nodes": [{"node_id": "x"}],
                       "edges": [{"source_id": "x", "target_id": "y", "rel_type": "T"}]})"),
             Contains(R"(edges[0]: no node has the id "y")"));
  CHECK_THAT(
      write(R"({"action": "add_edge", "source_id": "ada", "target_id": "y", "rel_type": "T"})"),
      Contains("NoSuchNode"));
  CHECK_THAT(write(R"({"action": "add_node", "node_id": "x", "properties": "[1]"})"),
             Contains("must be a JSON object"));
  CHECK_THAT(write(R"({"action": "delete_node", "node_id": "ada", "conditions": {"born": 1}})"),
             Contains(R"(does not take "conditions")"));
  CHECK(exported() == before);
}

TEST_CASE_METHOD(people, "an ingest runs once for its idempotency key") {
  const auto* ingest =
      R"({"action": "bulk_ingest", "idempotency_key": "k", "nodes": [{"node_id": "x"}]})";
  CHECK(part("replayed", write(ingest)) == "false");
  write(R"({"action": "delete_node", "node_id": "x"})");
  CHECK(part("replayed", write(ingest)) == "true");
  CHECK(rows("MATCH (n {id: 'x'}) RETURN n") == "[]");
  CHECK_THAT(
      write(R"({"action": "bulk_ingest", "idempotency_key": "k", "nodes": [{"node_id": "y"}]})"),
      Contains("used for other data"));
}

TEST_CASE_METHOD(people, "search covers ids, labels and nested values, best first") {
  CHECK(found("ADA") == "ada charles");
  CHECK(found("machines") == "loom engine");
  CHECK(found("who writes a program?") == "ada engine");
  CHECK(found("1815") == "ada");
  CHECK(found("cafe") == "engine");
  CHECK(found("伦敦") == "engine");
  CHECK(found("charl") == "charles");
  CHECK(found("\"loom OR * NEAR( -") == "loom");
  CHECK(found("?").empty());
}

TEST_CASE_METHOD(people, "search follows changes") {
  change("MATCH (n {id: 'ada'}) SET n.about = 'first' SET n.about = 'Translates'");
  change("MATCH (n {id: 'engine'}) DETACH DELETE n");
  CHECK(found("program first").empty());
  CHECK(found("translate") == "ada");
}

TEST_CASE_METHOD(people, "analysis describes the graph") {
  const std::string schema = analyze(R"({"action": "schema"})");
  CHECK(part("property_keys", schema) == R"(["about","born","id","notes","year"])");
  CHECK_THAT(schema,
             Contains(R"({"count":2,"label":"Machine","property_keys":["about"]})") &&
                 Contains(R"("from":["Person"],"property_keys":["year"],"to":["Machine"])"));
  CHECK(part("in_degree", analyze(R"({"action": "inspect", "node_id": "engine"})")) == "2");
  CHECK(part("length",
             analyze(R"({"action": "path", "source_id": "ada", "target_id": "charles"})")) == "2");
  for (const std::string limit : {R"("directed": true)", R"("rel_type": "BUILT")"})
    CHECK(analyze(R"({"action": "path", "source_id": "ada", "target_id": "charles", )" + limit +
                  "}") == R"({"found":false})");
  CHECK_THAT(analyze(R"({"action": "pagerank", "top_k": 1})"), Contains(R"([{"id":"engine")"));
  CHECK(
      analyze(R"({"action": "components"})") ==
      R"({"components":[{"node_ids":["ada","charles","engine"],"size":3},{"node_ids":["loom"],"size":1}],"count":2})");
}

TEST_CASE("PageRank solves its equations") {
  // With one arc, r0 = 0.15 / 2 + 0.85 * r1 / 2 and r0 + r1 = 1.
  CHECK(graph::page_rank(2, {{0, 1}})[0] == Approx(0.5 / 1.425));
  CHECK(graph::page_rank(0, {}).empty());
}

TEST_CASE("a graph belongs to a tenant of one issuer, or else to one principal") {
  const auto name = [](const char* issuer, const char* subject, const char* tenant) {
    return graph::graph_name({.who = {issuer, subject}, .tenant_id = tenant});
  };
  CHECK(name("i", "a", "t") == name("i", "b", "t"));
  CHECK(name("i", "a", "t") != name("j", "a", "t"));
  CHECK(name("i", "a", "") != name("i", "b", ""));
  CHECK(name("i", "a", "") != name("i", "b", "a"));
}

TEST_CASE("both engines give the same rows and the same ranking, as a graph changes") {
  if (!test::on_postgres())
    return;
  const std::array words{"run",  "Running", "café", "cafeteria", "伦敦", "敦伦",
                         "node", "a-b",     "b",    "x@y.org",   "1815", "zebra"};
  std::mt19937 random{11};
  const auto some_words = [&](size_t most) {
    std::string text;
    for (auto count = random() % most + 1; count > 0; --count)
      text.append(words.at(random() % words.size() * (random() % 9) / 8)).append(" ");
    return text;
  };
  test::scratch_graph embedded{false}, shared{true};
  const auto change = [&](std::string_view cypher, const std::string& params) {
    const std::string changes = embedded.change(cypher, params);
    REQUIRE(changes.starts_with('{'));
    CHECK(shared.change(cypher, params) == changes);
  };
  graph::list texts;
  while (texts.size() < 2300)
    texts.emplace_back("often " + some_words(6));
  const auto params = graph::to_json(graph::value(graph::map{{"texts", graph::value(texts)}}));
  change("UNWIND range(0, 2299) AS i CREATE (:Note {id: 'node-' + i, i: i, text: $texts[i]})",
         params);
  change("MATCH (a), (b) WHERE a.i < 3 AND b.i < 200 CREATE (b)-[:z {i: b.i}]->(a)-[:Z]->(b)", "");
  change("MATCH (n) WHERE n.i % 40 = 7 SET n:Zebra, n.text = $texts[2299 - n.i]", params);
  change("MATCH (n) WHERE n.i % 50 = 9 DETACH DELETE n", "");
  for (const char* cypher : {"MATCH (n:Zebra) RETURN n", "MATCH (n {i: 1})-[r]-(m) RETURN r, m.i",
                             "MATCH (n) WHERE n.text > 'often r' RETURN n.i"})
    CHECK(shared.rows(cypher) == embedded.rows(cypher));
  std::vector<std::string> searches{"node-12", "zeb", "often note", "often zebra", "x@y.or", "b-a"};
  while (searches.size() < 25)
    searches.push_back(some_words(3));
  for (const std::string& search : searches) {
    const graph::value arguments(graph::map{{"query", search}});
    INFO(search);
    CHECK(shared.call(graph::run_search, arguments) == embedded.call(graph::run_search, arguments));
  }
}
