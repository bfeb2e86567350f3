graph_os_library(graph_functions USES graph_cypher PkgConfig::pcre2)
