#include "transports/otlp/collector.hpp"

#include <algorithm>
#include <utility>

#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/base/version.hpp"
#include "config/secrets/mask.hpp"
#include "transports/fetch/easy.hpp"

namespace graph_os::otlp {
namespace {

constexpr int server_kind = 2;
constexpr int64_t longest_retry_seconds = 60;

std::string encode_attributes(const decltype(span::attributes)& attributes) {
  std::string out = "[";
  for (const auto& [name, value] : attributes) {
    if (value.empty())
      continue;
    out.append(out.size() > 1 ? R"(,{"key":")" : R"({"key":")").append(name);
    wire::append_quoted(out.append(R"(","value":{"stringValue":)"), value);
    out += "}}";
  }
  return out += ']';
}

wire::writer encode_context(const span_context& named) {
  wire::writer out{1024};
  out.text("traceId", named.trace_id).text("spanId", named.span_id);
  return out;
}

/// 64-bit numbers are written as strings.
std::string unix_nanoseconds(timestamp time) {
  return std::to_string(time.time_since_epoch() / std::chrono::nanoseconds{1});
}

std::string encode_span(const span& one) {
  auto out = encode_context(one.own);
  if (!one.parent_id.empty())
    out.text("parentSpanId", one.parent_id);
  if (!one.trace_state.empty())
    out.text("traceState", one.trace_state);
  out.text("name", one.name).number("kind", server_kind);
  out.text("startTimeUnixNano", unix_nanoseconds(one.start));
  out.text("endTimeUnixNano", unix_nanoseconds(one.end));
  out.raw("attributes", encode_attributes(one.attributes));
  if (!one.link.span_id.empty())
    out.raw("links", fmt::format("[{}]", encode_context(one.link).finish()));
  return out.raw("status", one.failed ? R"({"code":2})" : "").finish();
}

size_t rejected_spans(std::string body) {
  if (wire::check(body, wire::duplicate_keys::allow))
    return 0;
  auto count = wire::object{wire::object{trim(body)}["partialSuccess"]}["rejectedSpans"];
  auto digits = wire::is_string(count) ? wire::to_string(count) : std::string{count};
  return std::max<int64_t>(wire::to_integer(digits).value_or(0), 0);
}

receipt read_response(config::fetch_response response, size_t sent) {
  if (response.status / 100 == 2) {
    auto rejected = std::min(rejected_spans(std::move(response.body)), sent);
    return {sent - rejected, rejected > 0 ? "it rejected some" : ""};
  }
  receipt refused{0, fmt::format("it answered HTTP {}", response.status)};
  if (response.status == 429 || (response.status >= 502 && response.status <= 504))
    refused.retry_after = std::chrono::seconds{std::clamp<int64_t>(
        wire::to_integer(response.headers["retry-after"]).value_or(0), 0, longest_retry_seconds)};
  return refused;
}

} // namespace

collector::collector(const config::settings& values, config::secrets_ptr secrets)
    : url_{values.otel_exporter_otlp_endpoint},
      headers_reference_{values.otel_exporter_otlp_headers_ref},
      secrets_{std::move(secrets)} {
  url_.erase(url_.find_last_not_of('/') + 1);
  if (!url_.ends_with("/v1/traces"))
    url_ += "/v1/traces";
  resource_ = encode_attributes({{"service.name", values.otel_service_name},
                                 {"service.version", std::string{version()}},
                                 {"service.instance.id", random_id()}});
}

expected<void> collector::read_headers() {
  auto text = headers_reference_.empty() ? "" : secrets_->resolve(headers_reference_);
  if (!text)
    return fail("OTEL_EXPORTER_OTLP_HEADERS_REF: {}", text.error().message);
  config::string_map headers{{"Content-Type", "application/json"}};
  for (auto pair : split(*text, ",\r\n")) {
    if (trim(pair).empty())
      continue;
    auto equals = pair.find('=');
    std::string name{trim(pair.substr(0, equals))};
    if (equals == std::string_view::npos || name.empty() || name.find_first_of(" :") != name.npos)
      return fail("OTEL_EXPORTER_OTLP_HEADERS_REF must give headers as name=value,name=value");
    headers[name] = percent_decode(trim(pair.substr(equals + 1)));
    if (config::is_credential_key(name))
      config::remember_secret(headers[name], "otlp " + name);
  }
  headers_ = std::move(headers);
  return {};
}

receipt collector::send(const batch& spans) {
  auto response = secrets_->fetcher().fetch({"POST", url_, headers_, encode(spans)});
  if (!response)
    return {0, response.error().message, duration{}};
  // The key may have been rotated. This batch is lost, since OTLP forbids sending it again.
  if (response->status == 401 || response->status == 403)
    std::ignore = read_headers();
  return read_response(std::move(*response), spans.size());
}

std::string collector::encode(const batch& spans) const {
  auto body = fmt::format(R"({{"resourceSpans":[{{"resource":{{"attributes":{}}},"scopeSpans":[{{)"
                          R"("scope":{{"name":"graph-os","version":"{}"}},"spans":[)",
                          resource_, version());
  for (const auto& one : spans)
    body.append(one == spans.front() ? "" : ",").append(encode_span(*one));
  body += "]}]}]}";
  return body;
}

} // namespace graph_os::otlp
