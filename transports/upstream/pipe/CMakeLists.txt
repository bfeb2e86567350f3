graph_os_library(pipe_link USES interfaces catalog_file)
