graph_os_library(graph USES graph_operations interfaces settings)
