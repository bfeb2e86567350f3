graph_os_library(paging USES protocol storage)
