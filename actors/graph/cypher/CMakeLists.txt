graph_os_library(graph_cypher USES graph_store)
