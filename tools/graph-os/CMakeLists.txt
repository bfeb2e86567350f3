add_executable(graph-os main.cpp)
# The linker keeps the first copy of an inline function, so what is built for speed comes first.
# A batch of calls frees more blocks than the C library's cache holds: mimalloc saves a tenth of
# a call's time.
target_link_libraries(graph-os PRIVATE $<$<CONFIG:Release>:${MIMALLOC_LIBRARY}> ${built_for_speed})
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
