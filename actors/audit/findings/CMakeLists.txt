graph_os_library(findings USES audit_journal)
