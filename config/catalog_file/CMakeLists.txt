graph_os_library(catalog_file USES secrets)
