graph_os_library(audit USES interfaces secrets)
