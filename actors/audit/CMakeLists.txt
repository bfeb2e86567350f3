graph_os_library(audit USES audit_shipping)
