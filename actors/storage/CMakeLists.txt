graph_os_library(storage USES base SQLite3::SQLite3)
graph_os_test_both_engines(test_storage)
