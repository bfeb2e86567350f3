graph_os_library(results USES paging interfaces settings)
