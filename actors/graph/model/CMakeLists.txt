graph_os_library(graph_model USES base simdjson::simdjson)
