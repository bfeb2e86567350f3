graph_os_library(migrate_command USES service)
