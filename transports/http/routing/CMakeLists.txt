graph_os_library(http_routing USES http_server identity protocol)
