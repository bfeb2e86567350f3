graph_os_library(fetch USES secrets libcurl_on_demand)
