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
