#include "actors/audit/audit.hpp"

#include <fstream>

#include "actors/audit/journal/files.hpp"
#include "config/base/crypto.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/callers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/journal.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct audited {
  expected<audit_log> start() {
    return start_audit(system, values, {values, nullptr},
                       storage::sqlite_engine(values.state_folder));
  }

  static test::received<void> append(const audit_log& to, audit_record record, bool sync = false) {
    test::received<void> written;
    to.actor.send(
        append_record{std::make_shared<audit_record>(std::move(record)), sync, written.reply()});
    return written;
  }

  test::scratch_folder scratch;
  config::settings values = config::default_settings(scratch.path());
  std::filesystem::path folder = audit::folder_of(values);
  runtime system{0};
};

} // namespace

TEST_CASE_METHOD(audited, "a record is in the file before its answer") {
  auto log = start().value();
  CHECK(audit::folder_log{folder}.files().empty());
  size_t seen = 0;
  log.actor.send(append_record{
      std::make_shared<audit_record>(audit_record{.tool = "a"}), GENERATE(false, true),
      [&](expected<void> written) { seen = written ? test::records_in(folder).size() : 0; }});
  system.settle();
  CHECK(seen == 1);
}

TEST_CASE_METHOD(audited, "a flush waits for large arguments, which are hashed whole") {
  auto log = start().value();
  auto arguments = json{{"text", std::string(1 << 20, 'x')}}.dump();
  append(log, {.arguments = wire::payload{arguments}});
  std::vector<json> seen;
  log.actor.send(flush_audit{[&](expected<void>) { seen = test::records_in(folder); }});
  system.settle();
  CHECK(seen.at(0)["arguments_sha256"] == sha256_hex(arguments));
}

TEST_CASE_METHOD(audited, "rate-limited refusals are one counted record a principal and second") {
  auto log = start().value();
  for (const auto* subject : {"alice", "bob", "alice", "alice"})
    log.actor.send(count_rate_limited{std::make_shared<audit_record>(
        audit_record{.caller = test::caller_named(subject), .outcome = "rate_limited"})});
  system.advance(1s);
  CHECK(test::records_in(folder).size() == 2);
  CHECK(test::records_in(folder, {.subject = "alice"}).at(0)["count"] == 3);
}

TEST_CASE_METHOD(audited, "a log that cannot be written says so, and recovers by itself") {
  auto log = start().value();
  std::filesystem::remove(folder);
  std::ofstream{folder} << "in the way";
  auto refused = append(log, {.tool = "held back"}, GENERATE(false, true));
  system.advance(5s);
  CHECK_FALSE(refused.get());
  CHECK(*log.failing);
  std::filesystem::remove(folder);
  system.advance(1s);
  CHECK_FALSE(*log.failing);
  CHECK(test::records_in(folder).at(0)["tool"] == "held back");
}

TEST_CASE_METHOD(audited, "an audit actor killed mid-request leaves an error and serves again") {
  auto log = start().value();
  system.settle();
  auto lost = append(log, {.tool = "first"}, true);
  CHECK(system.kill("audit") == 1);
  system.settle();
  CHECK_FALSE(lost.get());
  auto served = append(log, {.tool = "second"}, true);
  system.settle();
  CHECK(served.get());
  CHECK(test::records_in(folder, {.tool = "second"}).size() == 1);
  CHECK(test::faults_in(folder).empty());
}

TEST_CASE_METHOD(audited, "old files go only with a retention setting, and the rest verifies") {
  values.audit_retention_days = GENERATE(0, 2);
  auto log = start().value();
  for (int day = 0; day < 2; ++day) {
    append(log, {.tool = "daily"});
    system.advance(24h);
  }
  system.advance(2h);
  CHECK(test::records_in(folder, {.tool = "daily"}).size() ==
        (values.audit_retention_days > 0 ? 1 : 2));
  CHECK(test::faults_in(folder).empty());
}

TEST_CASE_METHOD(audited, "the enterprise profile needs a key, and a key must be long enough") {
  values.deployment_profile = config::profile::enterprise;
  CHECK_THAT(start().error().message, Catch::Contains("AUDIT_KEY_REF"));
  values.audit_key_ref = "env://KEY";
  values.environment["KEY"] = "too short";
  CHECK_THAT(start().error().message, Catch::Contains("at least 16 bytes"));
  values.environment["KEY"] = std::string(32, 'k');
  CHECK(start());
}
