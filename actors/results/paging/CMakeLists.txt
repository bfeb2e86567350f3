graph_os_library(paging USES protocol storage)
graph_os_test_both_engines(test_paging)
