graph_os_library(graph_store USES graph_model storage)
