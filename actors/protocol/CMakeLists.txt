graph_os_library(protocol USES base simdjson::simdjson)
