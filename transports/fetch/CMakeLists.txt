graph_os_library(fetch USES secrets CURL::libcurl)
