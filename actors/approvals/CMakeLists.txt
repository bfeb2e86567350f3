graph_os_library(approvals USES interfaces storage secrets)
