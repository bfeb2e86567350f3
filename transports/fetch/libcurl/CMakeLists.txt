graph_os_library(libcurl_on_demand USES base ${CMAKE_DL_LIBS})
target_include_directories(libcurl_on_demand SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
