#include "actors/graph/store/stems.hpp"

#include <sqlite3.h>
#include <array>
#include <exception>

#include "actors/storage/storage.hpp"

namespace graph_os::graph {
namespace {

/// SQLite gives out tokenizers only through a connection. This one has no file and no table.
class stemmer {
public:
  stemmer() {
    sqlite3* db = nullptr;
    sqlite3_open(":memory:", &db);
    db_.reset(db);
    fts5_api* api = nullptr;
    sqlite3_stmt* asking = nullptr;
    sqlite3_prepare_v2(db, "SELECT fts5(?1)", -1, &asking, nullptr);
    sqlite3_bind_pointer(asking, 1, static_cast<void*>(&api), "fts5_api_ptr", nullptr);
    sqlite3_step(asking);
    sqlite3_finalize(asking);
    void* context = nullptr;
    std::array options{"unicode61", "remove_diacritics", "2"};
    if (api == nullptr || api->xFindTokenizer(api, "porter", &context, &calls_) != SQLITE_OK ||
        calls_.xCreate(context, options.data(), options.size(), &tokenizer_) != SQLITE_OK)
      throw storage::failure{storage::failure::cause::other, "this build of SQLite has no FTS5"};
  }
  stemmer(const stemmer&) = delete;
  stemmer& operator=(const stemmer&) = delete;
  ~stemmer() { calls_.xDelete(tokenizer_); }

  void run(std::string_view text, const std::function<void(std::string_view)>& take) {
    struct listener {
      const std::function<void(std::string_view)>& take;
      std::exception_ptr thrown;
    } own{take, nullptr};
    // An exception must not pass through C.
    const auto each = [](void* context, int, const char* stem, int size, int, int) {
      auto& to = *static_cast<listener*>(context);
      try {
        to.take({stem, static_cast<size_t>(size)});
      } catch (...) {
        to.thrown = std::current_exception();
      }
      return to.thrown ? SQLITE_ABORT : SQLITE_OK;
    };
    if (calls_.xTokenize(tokenizer_, &own, FTS5_TOKENIZE_DOCUMENT, text.data(),
                         static_cast<int>(text.size()), each) != SQLITE_OK)
      std::rethrow_exception(own.thrown ? own.thrown : std::make_exception_ptr(std::bad_alloc{}));
  }

private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close_v2};
  fts5_tokenizer calls_{};
  Fts5Tokenizer* tokenizer_ = nullptr;
};

} // namespace

void for_each_stem(std::string_view text, const std::function<void(std::string_view)>& take) {
  thread_local stemmer own;
  own.run(text, take);
}

} // namespace graph_os::graph
