graph_os_library(setup_commands USES cli doctor server_lists fetch fleet pipe_link upstream_http)
