graph_os_library(http USES http_routing interfaces)
