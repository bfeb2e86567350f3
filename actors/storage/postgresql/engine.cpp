#include "actors/storage/postgresql/connection.hpp"
#include "actors/storage/postgresql/holds.hpp"

namespace graph_os::storage {
namespace postgresql {
namespace {

class shared_engine final : public engine {
public:
  explicit shared_engine(const std::shared_ptr<endpoints>& servers)
      : sessions_{std::make_shared<pool>(servers)}, holds_{std::make_shared<holds>(servers)} {
    if (!is_true({"SELECT has_database_privilege(current_database(), 'CREATE')"}))
      throw failure{failure::cause::other,
                    "the role may not create schemas: make it the database's owner, or GRANT it "
                    "CREATE ON DATABASE"};
  }

  dialect speaks() const override { return dialect::postgresql; }

  bool has_store(const std::string& name) const override {
    return attempt([&] { return is_true(find_schema(schema_of(name))); }).value_or(true);
  }

  std::shared_ptr<void> try_hold(const std::string& name) const override {
    return holds_->try_hold(name);
  }

private:
  std::unique_ptr<connection> connect(
      const store& wanted, const std::function<void(connection&)>& prepare) const override {
    auto db = std::make_unique<pooled_connection>(sessions_, wanted);
    db->open(prepare);
    return db;
  }

  bool is_true(const statement& question) const {
    bool answer = false;
    const patience waiting;
    sessions_->borrow("engine", waiting.silence, [&](session& with) {
      answer = with.run(question, waiting, "engine").integer(0, 0) != 0;
    });
    return answer;
  }

  std::shared_ptr<pool> sessions_;
  std::shared_ptr<holds> holds_;
};

} // namespace
} // namespace postgresql

expected<engine_ptr> postgresql_engine(const std::vector<std::string>& urls,
                                       password_source password) {
  try {
    return std::make_shared<postgresql::shared_engine>(
        std::make_shared<postgresql::endpoints>(urls, std::move(password)));
  } catch (const std::runtime_error& cause) {
    // A `failure`, or the want of libpq.
    return fail(error{cause.what()});
  }
}

} // namespace graph_os::storage
