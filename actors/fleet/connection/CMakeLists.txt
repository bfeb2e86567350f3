graph_os_library(child_connection USES listing)
