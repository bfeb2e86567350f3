graph_os_library(governance USES service findings fetch)
