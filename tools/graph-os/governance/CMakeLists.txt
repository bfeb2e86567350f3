graph_os_library(governance USES cli audit approvals catalog_file identity fetch)
