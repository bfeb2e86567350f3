graph_os_library(secrets USES settings)
