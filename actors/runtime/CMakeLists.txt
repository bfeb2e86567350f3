graph_os_library(runtime USES base ${CAF_LIBRARY})
