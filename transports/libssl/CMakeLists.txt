graph_os_library(libssl_on_demand USES base ${CMAKE_DL_LIBS})
