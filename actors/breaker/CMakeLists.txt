graph_os_library(breaker USES interfaces)
