graph_os_library(storage USES base SQLite::SQLite3)
