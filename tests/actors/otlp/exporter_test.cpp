#include "transports/otlp/exporter.hpp"

#include <catch2/catch.hpp>

#include "config/base/json.hpp"
#include "tests/support/actors.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct scripted_collector final : config::http_fetcher {
  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    batches.push_back(
        json::parse(request.body)["resourceSpans"][0]["scopeSpans"][0]["spans"].size());
    return response;
  }

  expected<config::fetch_response> response{config::fetch_response{200}};
  mutable std::vector<size_t> batches;
};

struct exporting {
  exporting() {
    auto values = config::default_settings("unused");
    values.otel_exporter_otlp_endpoint = "http://127.0.0.1:4318";
    spans =
        otlp::start_exporter(system, values, std::make_shared<config::secrets>(values, collector))
            .value();
  }

  void end_spans(size_t count) {
    for (size_t i = 0; i < count; ++i)
      spans.actor.send(export_span{std::make_unique<span>()});
    system.settle();
  }

  std::shared_ptr<scripted_collector> collector = std::make_shared<scripted_collector>();
  runtime system{0};
  otlp::exporter spans;
};

using sizes = std::vector<size_t>;

} // namespace

TEST_CASE_METHOD(exporting, "spans wait a second for others, unless a batch is full") {
  end_spans(3);
  CHECK(collector->batches.empty());
  system.advance(1s);
  end_spans(512);
  CHECK(collector->batches == sizes{3, 512});
  CHECK(spans.counts->exported == 515);
}

TEST_CASE_METHOD(exporting, "a busy collector is waited for, and what finds no room is counted") {
  collector->response = config::fetch_response{429, {{"retry-after", "20"}}};
  end_spans(512 + 8192 + 100);
  system.advance(19s);
  CHECK(collector->batches == sizes{512});
  CHECK(spans.counts->dropped == 100);
  collector->response = config::fetch_response{200};
  system.advance(1s);
  CHECK(spans.counts->exported == 512 + 8192);
}

TEST_CASE_METHOD(exporting, "a batch is sent again only where OTLP allows it, five times in all") {
  auto [status, body, tries, dropped] = GENERATE(table<int, std::string, size_t, size_t>(
      {{503, "", 5, 4},
       {400, "", 1, 4},
       {200, R"({"partialSuccess":{"rejectedSpans":"3"}})", 1, 3},
       {200, "no JSON", 1, 0}}));
  collector->response = config::fetch_response{status, {}, body};
  end_spans(4);
  system.advance(1min);
  CHECK(collector->batches.size() == tries);
  CHECK(spans.counts->dropped == dropped);
  CHECK(spans.counts->exported == 4 - dropped);
}

TEST_CASE_METHOD(exporting, "a flush does not wait for a collector that is gone") {
  collector->response = fail("it is gone");
  end_spans(600);
  test::received<void> flushed;
  spans.actor.send(flush_spans{flushed.reply()});
  system.settle();
  CHECK(flushed.arrived());
  CHECK(spans.counts->dropped == 600);
}
