#include "actors/approvals/approvals.hpp"

#include "actors/interfaces/session.hpp"
#include "actors/protocol/display.hpp"
#include "config/base/text.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/governance/governance.hpp"
#include "tools/graph-os/service/desk.hpp"

namespace graph_os {
namespace {

/// About a screen.
constexpr size_t shown_argument_bytes = 3000;

/// The approvals of the state folder, as the person at this terminal sees them.
class approval_desk {
public:
  approval_desk() {
    auto reviewer = *desk_.caller;
    // Whoever can open the state folder could change any approval in it.
    reviewer.local = true;
    reviewer_ = std::make_shared<const caller>(std::move(reviewer));
    approvals_ = start_approvals(desk_.system, desk_.engine, desk_.audit);
  }

  const config::settings& settings() const { return desk_.settings; }

  std::vector<pending_approval> list(const std::string& id = "") const {
    return cli::or_stop(wait_for<std::vector<pending_approval>>(
        [&](auto reply) { approvals_.send(list_approvals{reviewer_, std::move(reply), id}); }));
  }

  pending_approval find(const std::string& typed) const {
    auto id = lower(trim(typed));
    auto found = id.empty() ? std::vector<pending_approval>{} : list(id);
    if (found.empty())
      throw not_pending(id);
    return std::move(found.front());
  }

  void decide(const std::string& id, bool approve, bool remember) const {
    if (!cli::or_stop(wait_for<bool>([&](auto reply) {
          approvals_.send(decide_approval{reviewer_, channel::terminal, id, approve, remember,
                                          std::move(reply)});
        })))
      throw not_pending(id);
  }

  /// Consents to every call of this tool from now on. The record comes first.
  void preapprove(const pending_approval& call) const {
    desk_.record(
        {.event = "preapproval", .tool = call.tool, .server = call.server, .approval_id = call.id});
    std::string glob;
    for (char c : call.own_name)
      glob.append(std::string_view{"*?[\\"}.contains(c) ? "\\" : "") += c;
    if (auto added = config::add_preapproved(desk_.settings.mcp_config, call.server, glob); !added)
      throw cli::stop{cli::exit_code::failed,
                      "this call is approved, but not the tool: " + added.error().message};
  }

private:
  static cli::stop not_pending(std::string_view id) {
    return {cli::exit_code::failed,
            fmt::format("no call waits under the id \"{}\": it was decided or has lapsed; see "
                        "`graph-os approvals list`",
                        shortened(id, 64))};
  }

  desk desk_;
  caller_ptr reviewer_;
  approvals_actor approvals_;
};

std::string who_asks(const pending_approval& call) {
  return call.username.empty() ? call.owner.subject
                               : fmt::format("{} ({})", call.username, call.owner.subject);
}

std::string pending_json(const pending_approval& call) {
  wire::writer out;
  out.text("id", call.id).text("issuer", call.owner.issuer).text("subject", call.owner.subject);
  out.text("username", call.username).text("client_id", call.client_id);
  out.text("tool", call.tool).text("server", call.server).raw("arguments", call.arguments);
  out.number("arguments_bytes", static_cast<int64_t>(call.arguments_bytes));
  out.text("requested", to_rfc3339(call.requested)).text("expires", to_rfc3339(call.expires));
  return out.finish();
}

std::string describe(const pending_approval& call, bool whole) {
  auto shown =
      show_arguments(call.arguments, whole ? 8 * call.arguments.size() + shown_argument_bytes
                                           : shown_argument_bytes);
  auto text = fmt::format("{}\n\nThe arguments above are for {}, called by {}.\n", shown,
                          printable(call.tool), printable(who_asks(call)));
  if (!whole && call.arguments.size() > shown_argument_bytes)
    text += fmt::format(
        "Of their {} bytes not all may be shown; `graph-os approvals show {}` "
        "prints them all.\n",
        call.arguments.size(), call.id);
  return text;
}

cli::exit_code list_pending(const cli::arguments& given) {
  auto waiting = approval_desk{}.list();
  if (given.has("--json")) {
    std::vector<std::string> objects(waiting.size());
    std::transform(waiting.begin(), waiting.end(), objects.begin(), pending_json);
    cli::print_json(wire::array_of(objects));
    return cli::exit_code::fine;
  }
  cli::table rows{{"ID", "LAPSES IN", "WHO", "TOOL", "ARGUMENTS"}};
  for (const auto& call : waiting) {
    auto left = std::chrono::ceil<std::chrono::minutes>(call.expires - timestamp::clock::now());
    rows.push_back({call.id, left > lasting / 2 ? "never" : fmt::format("{} min", left.count()),
                    who_asks(call), call.tool,
                    call.arguments.empty() ? fmt::format("({} bytes)", call.arguments_bytes)
                                           : shortened(call.arguments, 200)});
  }
  if (waiting.empty())
    fmt::print("No call waits for approval.\n");
  else
    cli::print_table(rows);
  return cli::exit_code::fine;
}

cli::exit_code show_pending(const cli::arguments& given) {
  auto call = approval_desk{}.find(given.get("ID"));
  if (given.has("--json"))
    cli::print_json(pending_json(call));
  else
    fmt::print("{}", describe(call, true));
  return cli::exit_code::fine;
}

cli::exit_code approve_pending(const cli::arguments& given) {
  if (!cli::has_terminal())
    throw cli::stop{cli::exit_code::failed,
                    "approving needs a person at a terminal, and this is not one"};
  const approval_desk desk;
  auto call = desk.find(given.get("ID"));
  bool remember = given.has("--remember");
  bool always = given.has("--always");
  if ((remember || always) && !call.waivable)
    throw cli::stop{cli::exit_code::wrong_usage, "this call can only be approved by itself"};
  if (always && call.server.empty())
    throw cli::stop{cli::exit_code::wrong_usage,
                    fmt::format("{} is built in: to allow it for good, add it to the setting "
                                "PREAPPROVED_TOOLS",
                                call.tool)};
  bool of_task = call.expires - call.requested > lasting / 2;
  std::string_view question =
      of_task    ? "Approve this stage of the task?"
      : always   ? "Approve it, and every call of this tool by anyone from now on?"
      : remember ? "Approve it, and this tool's calls in that session for 8 hours?"
                 : "Approve this one call?";
  if (!cli::ask_yes(fmt::format("{}{}", describe(call, false), question)))
    throw cli::stop{cli::exit_code::failed, "not approved; the call still waits"};
  desk.decide(call.id, true, remember);
  if (always)
    desk.preapprove(call);
  fmt::print("Approved. {}\n",
             of_task ? "A running graph-os goes on with the task; without one, call resume_task."
                     : "It runs when the agent repeats the call, within 10 minutes.");
  return cli::exit_code::fine;
}

cli::exit_code deny_pending(const cli::arguments& given) {
  const approval_desk desk;
  desk.decide(desk.find(given.get("ID")).id, false, false);
  fmt::print("Denied.\n");
  return cli::exit_code::fine;
}

} // namespace

cli::command approvals_command() {
  using takes = cli::option::takes;
  const cli::option id{"ID", "The approval's id", takes::one, true};
  return {"approvals",
          "Give consent outside the conversation",
          {},
          {},
          {{"list", "List the calls that wait for a person", {cli::json_flag}, list_pending},
           {"show",
            "Print a waiting call with all of its arguments",
            {id, cli::json_flag},
            show_pending},
           {"approve",
            "Show a waiting call and ask for your consent; needs a terminal",
            {id,
             {"--remember", "Also allow this tool in that session, for 8 hours", takes::nothing},
             {"--always", "Also add the tool to its entry's `preapproved`", takes::nothing}},
            approve_pending},
           {"deny", "Deny a waiting call", {id}, deny_pending}}};
}

} // namespace graph_os
