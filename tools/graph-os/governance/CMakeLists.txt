graph_os_library(governance USES cli audit findings approvals catalog_file identity fetch)
