graph_os_library(settings USES base)
