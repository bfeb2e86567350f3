#include "actors/storage/postgresql/session.hpp"

#include <poll.h>
#include <utility>

#include "config/base/text.hpp"

namespace graph_os::storage::postgresql {
namespace {

/// A session with more is closed, which also frees what the server has cached for it.
constexpr size_t max_prepared = 512;
constexpr size_t max_due = 512;
constexpr size_t max_queued_bytes = 1 << 20;
constexpr std::chrono::milliseconds between_stop_checks{20};

std::string_view field_of(const result& reply, int field) {
  const char* text = PQresultErrorField(reply.get(), field);
  return text != nullptr ? text : "";
}

} // namespace

session_lost::session_lost(std::string_view why)
    : failure{cause::other,
              fmt::format("storage: the connection to PostgreSQL was lost: {}", why)} {}

std::string without_names(std::string_view message) {
  constexpr std::string_view after_address = " failed: ";
  if (message.starts_with("connection to server") && message.contains(after_address))
    message.remove_prefix(message.find(after_address) + after_address.size());
  if (message.starts_with("FATAL:"))
    message.remove_prefix(message.find(':') + 1);
  std::string plain;
  bool quoted = false;
  for (const char letter : trim(message.substr(0, message.find('\n')))) {
    if (letter == '"')
      plain += (quoted = !quoted) ? "\"...\"" : "";
    else if (!quoted)
      plain += letter;
  }
  return plain;
}

session::session(link_ptr link, size_t server) : link_{std::move(link)}, server_{server} {
  // libpq would print notices on stderr.
  PQsetNoticeProcessor(link_.get(), [](void*, const char*) {}, nullptr);
  require(PQsetnonblocking(link_.get(), 1) == 0 && PQenterPipelineMode(link_.get()) == 1);
}

void session::lose(std::string_view why) {
  link_.reset();
  throw session_lost{why};
}

void session::require(bool fine) {
  if (!fine)
    lose(link_ ? without_names(PQerrorMessage(link_.get())) : "an earlier statement ended it");
}

/// The server ends a statement whose client has gone. PQcancel would wait for it with no time
/// limit.
void session::cancel() {
  link_.reset();
  throw failure{failure::cause::interrupted, "storage: interrupted"};
}

std::string session::prepare(const statement& next, std::string_view scope) {
  auto entry = prepared_.end();
  if (!scope.empty()) {
    std::string key = fmt::format("{} {} ", scope, next.types.size());
    key.append(reinterpret_cast<const char*>(next.types.data()), next.types.size() * sizeof(Oid));
    key += next.sql;
    if (entry = prepared_.find(key); entry != prepared_.end())
      return entry->second;
    if (prepared_.size() < max_prepared)
      entry = prepared_.emplace(std::move(key), fmt::format("s{}", ++names_made_)).first;
  }
  std::string name = entry != prepared_.end() ? entry->second : "";
  require(PQsendPrepare(link_.get(), name.c_str(), next.sql.c_str(),
                        static_cast<int>(next.types.size()), next.types.data()) == 1);
  due_.push_back(entry);
  return name;
}

void session::send(const statement& next, std::string_view scope) {
  require(link_ != nullptr);
  const std::string name = prepare(next, scope);
  std::vector<const char*> starts;
  std::vector<int> sizes;
  for (const auto& value : next.values) {
    starts.push_back(value ? value->data() : nullptr);
    sizes.push_back(value ? static_cast<int>(value->size()) : 0);
  }
  const std::vector<int> binary(sizes.size(), 1);
  require(PQsendQueryPrepared(link_.get(), name.c_str(), static_cast<int>(sizes.size()),
                              starts.data(), sizes.data(), binary.data(), 0) == 1);
  due_.push_back(prepared_.end());
  queued_bytes_ += next.bytes;
}

bool session::backlogged() const {
  return due_.size() >= max_due || queued_bytes_ >= max_queued_bytes;
}

void session::await_socket(short events, const patience& waiting) {
  const auto turn = waiting.stop ? between_stop_checks : waiting.silence;
  for (pollfd watched{socket(), events, 0};;) {
    const int ready = ::poll(&watched, 1, static_cast<int>(turn.count()));
    if (ready > 0)
      return;
    if (waiting.stop && waiting.stop())
      cancel();
    if (!waiting.stop && ready == 0)
      lose(fmt::format("the server was silent for {} s", turn.count() / 1000));
  }
}

result session::receive(const patience& waiting) {
  while (PQisBusy(link_.get()) == 1) {
    const int unsent = PQflush(link_.get());
    require(unsent >= 0);
    // Flushing also reads, and may have brought the reply.
    if (PQisBusy(link_.get()) == 0)
      break;
    await_socket(unsent > 0 ? POLLIN | POLLOUT : POLLIN, waiting);
    require(PQconsumeInput(link_.get()) == 1);
  }
  return result{PQgetResult(link_.get())};
}

std::optional<failure> session::failure_in(const result& reply) {
  if (PQresultStatus(reply.get()) != PGRES_FATAL_ERROR)
    return std::nullopt;
  const auto state = field_of(reply, PG_DIAG_SQLSTATE);
  // The detail is left out, since it quotes values.
  const auto message = field_of(reply, PG_DIAG_MESSAGE_PRIMARY);
  require(!state.empty());
  // 25006: the server takes no more writes, so the primary is to be looked for again.
  if (field_of(reply, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR" || state == "25006")
    lose(without_names(message));
  if (state == "55P03" || state == "40P01")
    return failure{failure::cause::busy, "storage: another writer holds the store; try again"};
  return failure{state.starts_with("23") ? failure::cause::constraint : failure::cause::other,
                 fmt::format("storage: {}", message)};
}

result session::settle(const patience& waiting) {
  require(link_ && PQpipelineSync(link_.get()) == 1);
  result last;
  std::optional<failure> first;
  for (const auto entry : std::exchange(due_, {})) {
    last = receive(waiting);
    if (auto problem = failure_in(last); !first)
      first = std::move(problem);
    // The server skips all that follows a failure.
    if (first && entry != prepared_.end())
      prepared_.erase(entry);
    require(receive(waiting).get() == nullptr);
  }
  queued_bytes_ = 0;
  require(PQresultStatus(receive(waiting).get()) == PGRES_PIPELINE_SYNC);
  if (first)
    throw failure{*first};
  return last;
}

result session::run(const statement& next, const patience& waiting, std::string_view scope) {
  send(next, scope);
  return settle(waiting);
}

void session::script(const std::string& sql, const patience& waiting) {
  settle(waiting);
  require(PQexitPipelineMode(link_.get()) == 1 && PQsendQuery(link_.get(), sql.c_str()) == 1);
  std::optional<failure> last;
  for (result reply = receive(waiting); reply.get() != nullptr; reply = receive(waiting))
    last = failure_in(reply);
  require(PQenterPipelineMode(link_.get()) == 1);
  if (last)
    throw failure{*last};
}

bool session::hung_up() const {
  if (!link_)
    return true;
  pollfd watched{socket(), POLLRDHUP, 0};
  return ::poll(&watched, 1, 0) > 0;
}

bool session::tidy() noexcept {
  const auto idle = [this] {
    return link_ && due_.empty() && PQtransactionStatus(link_.get()) == PQTRANS_IDLE;
  };
  if (link_ && !idle())
    std::ignore = attempt([this] { run({"ROLLBACK"}, {}); });
  return idle() && prepared_.size() < max_prepared;
}

} // namespace graph_os::storage::postgresql
