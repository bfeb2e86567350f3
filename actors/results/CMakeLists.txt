graph_os_library(results USES interfaces storage settings)
