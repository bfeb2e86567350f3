graph_os_library(catalog USES interfaces schema tool_index pins storage secrets settings catalog_file)
