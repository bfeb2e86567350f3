graph_os_library(fuzz USES protocol schema identity catalog_file graph_operations)
# The parser alone: its library would bring in the HTTP client and the actor runtime.
target_sources(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/transports/upstream/http/sse.cpp)

if(GRAPH_OS_FUZZ)
  target_sources(fuzz PRIVATE ../support/files.cpp)
  # libFuzzer reads every counter after every input, so a program links only its own target.
  set_target_properties(fuzz PROPERTIES UNITY_BUILD OFF)
  add_library(fuzz_engine OBJECT engine/engine.cpp)
  target_link_libraries(fuzz_engine PUBLIC fuzz)
  target_compile_options(fuzz_engine PRIVATE -fno-sanitize=all)
  foreach(name envelope sse schema token catalog cypher)
    add_executable(fuzz_${name} engine/entry.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE GRAPH_OS_FUZZ_TARGET=${name})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_engine -fsanitize=fuzzer)
  endforeach()
endif()
