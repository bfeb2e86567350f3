graph_os_library(interfaces USES runtime protocol)
