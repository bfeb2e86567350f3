graph_os_library(http_server USES runtime OpenSSL::SSL ${HTTP_PARSER_LIBRARY})
