graph_os_library(postgresql USES storage secrets simdjson::simdjson ${CMAKE_DL_LIBS}
  TESTS_USE test_engine)
target_include_directories(postgresql SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
