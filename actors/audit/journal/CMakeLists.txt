graph_os_library(audit_journal USES interfaces secrets)
