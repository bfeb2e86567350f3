graph_os_library(console_command USES service console)
