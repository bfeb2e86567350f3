graph_os_library(http_server USES runtime libssl_on_demand ${HTTP_PARSER_LIBRARY})
# RESTinio 0.6 needs a part of its own `expected` that the standard one lacks.
target_compile_definitions(http_server PRIVATE nsel_CONFIG_SELECT_EXPECTED=nsel_EXPECTED_NONSTD)
