graph_os_library(pins USES storage interfaces)
