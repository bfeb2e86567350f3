graph_os_library(metrics USES http_routing audit otlp ${PROMETHEUS_LIBRARY})
