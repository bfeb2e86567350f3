graph_os_library(otlp USES interfaces fetch)
