graph_os_library(http_server USES runtime libssl_on_demand ${HTTP_PARSER_LIBRARY})
