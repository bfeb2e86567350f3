graph_os_library(doctor USES catalog_file identity http_routing postgresql workspace)
