graph_os_library(listing USES interfaces catalog_file)
