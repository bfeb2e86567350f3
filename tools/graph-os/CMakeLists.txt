add_executable(graph-os allocator.cpp main.cpp)
# A sanitizer brings its own allocator.
if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize")
  target_link_libraries(graph-os PRIVATE ${JEMALLOC_LIBRARY})
endif()
# The linker keeps the first copy of an inline function, so what is built for speed comes first.
target_link_libraries(graph-os PRIVATE ${built_for_speed})
target_link_libraries(graph-os PRIVATE
  service
  setup_commands
  client_commands
  console_command
  governance
  graph_commands
  login
  migrate_command
  pins_commands
  )
# Fewer libraries and pages for the loader: every editor window pays for a start.
target_link_options(graph-os PRIVATE LINKER:--as-needed,--gc-sections)
