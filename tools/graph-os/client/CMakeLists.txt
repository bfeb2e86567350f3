graph_os_library(client_commands USES service)
