graph_os_library(service USES
  cli identity fetch storage postgresql
  session catalog fleet audit approvals results tasks workspace graph
  stdio_transport http replicas console pipe_link upstream_http metrics otlp)
