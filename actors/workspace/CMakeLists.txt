graph_os_library(workspace USES interfaces catalog_file)
