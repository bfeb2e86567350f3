#include "actors/approvals/approvals.hpp"

#include <catch2/catch.hpp>

#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"
#include "tests/support/proposals.hpp"

using namespace graph_os;

namespace {

struct waiting_call {
  std::string request() {
    test::received<std::string> id;
    actor.send(request_approval{call, id.reply()});
    system.settle();
    return id.get().value();
  }

  confirmation take() {
    test::received<consent> given;
    actor.send(take_consent{call, given.reply()});
    system.settle();
    return given.get().value().state;
  }

  test::received<bool> approve(const char* subject, const std::string& id) {
    test::received<bool> decided;
    actor.send(decide_approval{test::caller_named(subject, {scope::approve}), "official", id, true,
                               true, decided.reply()});
    system.settle();
    return decided;
  }

  test::scratch_folder folder;
  runtime system{0};
  test::probe<audit_actor> audit;
  approvals_actor actor =
      start_approvals(system, storage::sqlite_engine(folder.path()), audit.address());
  proposal_ptr call = std::make_shared<proposed_call>(test::proposal("alice"));
};

} // namespace

TEST_CASE_METHOD(waiting_call, "an approvals actor that is never asked opens no store") {
  system.settle();
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE_METHOD(waiting_call, "an approval is answered once it is audited, or else taken back") {
  auto decided = approve("alice", request());
  CHECK_FALSE(decided.arrived());
  auto records = audit.take<append_record>();
  CHECK(records.at(0).record->event == "approval");
  CHECK(records.at(0).record->approved_by == "alice");
  bool written = GENERATE(true, false);
  records.at(0).written.deliver(written ? expected<void>{} : fail("the disk is full"));
  system.settle();
  CHECK(decided.get().has_value() == written);
  CHECK(take() == (written ? confirmation::confirmed : confirmation::pending));
}

TEST_CASE_METHOD(waiting_call, "another's call, and no id at all, cannot be approved") {
  auto id = request();
  CHECK(approve("bob", id).get() == false);
  CHECK(approve("alice", "").get() == false);
  CHECK(take() == confirmation::pending);
}

TEST_CASE_METHOD(waiting_call, "a late accept is stored before the retry that follows it") {
  actor.send(form_accepted_late{call, request()});
  CHECK(take() == confirmation::confirmed);
  CHECK(audit.take<append_record>().size() == 1);
}

TEST_CASE_METHOD(waiting_call,
                 "an approvals actor killed mid-request leaves an error and serves again") {
  auto id = request();
  CHECK(system.kill("approvals") == 1);
  test::received<consent> lost;
  actor.send(take_consent{call, lost.reply()});
  system.settle();
  CHECK_FALSE(lost.get());
  CHECK(request() == id);
}
