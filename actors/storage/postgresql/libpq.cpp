// The functions of libpq that we use. Each loads the real one when it is first called.

#include <libpq-fe.h>

#include "config/base/on_demand.hpp"

namespace {

const graph_os::on_demand_library& loaded_library() {
  static const graph_os::on_demand_library libpq{"libpq.so.5", "libpq 15 or later"};
  return libpq;
}

} // namespace

// clang-format off
FORWARD(PQconninfoOption*, PQconninfoParse, (const char* text, char** problem), text, problem)
FORWARD(void, PQconninfoFree, (PQconninfoOption* options), options)
FORWARD(void, PQfreemem, (void* memory), memory)

FORWARD(PGconn*, PQconnectdb, (const char* options), options)
FORWARD(void, PQfinish, (PGconn* link), link)
FORWARD(ConnStatusType, PQstatus, (const PGconn* link), link)
FORWARD(PGTransactionStatusType, PQtransactionStatus, (const PGconn* link), link)
FORWARD(const char*, PQparameterStatus, (const PGconn* link, const char* name), link, name)
FORWARD(int, PQserverVersion, (const PGconn* link), link)
FORWARD(char*, PQerrorMessage, (const PGconn* link), link)
FORWARD(int, PQsocket, (const PGconn* link), link)
FORWARD(int, PQsetnonblocking, (PGconn* link, int on), link, on)
FORWARD(PQnoticeProcessor, PQsetNoticeProcessor, (PGconn* link, PQnoticeProcessor take, void* with), link, take, with)

FORWARD(int, PQenterPipelineMode, (PGconn* link), link)
FORWARD(int, PQexitPipelineMode, (PGconn* link), link)
FORWARD(int, PQpipelineSync, (PGconn* link), link)
FORWARD(int, PQsendQuery, (PGconn* link, const char* sql), link, sql)
FORWARD(int, PQsendPrepare, (PGconn* link, const char* name, const char* sql, int count, const Oid* types),
        link, name, sql, count, types)
FORWARD(int, PQsendQueryPrepared,
        (PGconn* link, const char* name, int count, const char* const* values, const int* sizes, const int* formats, int format),
        link, name, count, values, sizes, formats, format)
FORWARD(int, PQflush, (PGconn* link), link)
FORWARD(int, PQconsumeInput, (PGconn* link), link)
FORWARD(int, PQisBusy, (PGconn* link), link)
FORWARD(PGresult*, PQgetResult, (PGconn* link), link)

FORWARD(void, PQclear, (PGresult* result), result)
FORWARD(ExecStatusType, PQresultStatus, (const PGresult* result), result)
FORWARD(char*, PQresultErrorField, (const PGresult* result, int field), result, field)
FORWARD(size_t, PQresultMemorySize, (const PGresult* result), result)
FORWARD(char*, PQcmdStatus, (PGresult* result), result)
FORWARD(char*, PQcmdTuples, (PGresult* result), result)
FORWARD(int, PQntuples, (const PGresult* result), result)
FORWARD(Oid, PQftype, (const PGresult* result, int column), result, column)
FORWARD(int, PQgetisnull, (const PGresult* result, int row, int column), result, row, column)
FORWARD(int, PQgetlength, (const PGresult* result, int row, int column), result, row, column)
FORWARD(char*, PQgetvalue, (const PGresult* result, int row, int column), result, row, column)
FORWARD(unsigned char*, PQunescapeBytea, (const unsigned char* text, size_t* size), text, size)
// clang-format on
