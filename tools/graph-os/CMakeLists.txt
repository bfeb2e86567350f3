add_executable(graph-os main.cpp)
target_link_libraries(graph-os PRIVATE
  service
  setup_commands
  client_commands
  console_command
  governance
  graph_commands
  login
  pins_commands
  )
# Fewer libraries and pages for the loader: every editor window pays for a start.
target_link_options(graph-os PRIVATE LINKER:--as-needed,--gc-sections)
