graph_os_library(pins_commands USES service)
