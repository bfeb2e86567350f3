graph_os_library(login USES cli upstream_oauth fetch)
