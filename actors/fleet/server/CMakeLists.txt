graph_os_library(fleet_server USES listing)
