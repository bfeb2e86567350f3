graph_os_library(upstream_oauth USES catalog_file CURL::libcurl)
