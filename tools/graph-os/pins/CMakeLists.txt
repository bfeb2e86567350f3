graph_os_library(pins_commands USES cli pins audit identity fetch)
