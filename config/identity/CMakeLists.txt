graph_os_library(identity USES secrets)
