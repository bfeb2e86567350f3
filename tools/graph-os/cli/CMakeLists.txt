graph_os_library(cli USES settings secrets)
