graph_os_library(fleet USES breaker child_connection fleet_server)
