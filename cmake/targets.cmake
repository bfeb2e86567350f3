# Most compile time goes into library headers, so each target is a unity build. Names in
# anonymous namespaces must therefore differ within one folder.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fstack-protector-strong
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${GRAPH_OS_WERROR}>:-Werror>)

# A release is built for speed where every call passes, and for size where none does: all that is
# mapped counts as the memory of an idle process.
set(built_for_speed base protocol runtime schema session fleet_server child_connection audit
  audit_journal pipe_link http http_routing http_server stdio_transport)
set(built_for_size settings catalog_file upstream_oauth console cli doctor governance graph_commands
  pins_commands server_lists service login client_commands setup_commands console_command
  migrate_command approvals breaker fetch fleet graph listing metrics otlp pins results workspace
  tasks postgresql replicas findings audit_shipping secrets graph_cypher graph_plan graph_operations)

# Makes a library of the sources in the calling folder, and a Catch2 program from each of
# tests/unit/NAME (test_NAME) and tests/actors/NAME (test_NAME_actors).
function(graph_os_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;TESTS_USE")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${arg_USES})
    if(name IN_LIST built_for_speed)
      target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O3>)
    elseif(name IN_LIST built_for_size)
      target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
    endif()
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_USES})
  endif()
  if(GRAPH_OS_TESTS)
    graph_os_tests(test_${name} unit/${name} ${name} ${arg_TESTS_USE})
    graph_os_tests(test_${name}_actors actors/${name} ${name} ${arg_TESTS_USE})
  endif()
endfunction()

function(graph_os_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*.cpp)
  if(sources)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE test_support ${ARGN})
    # Optimising test code costs minutes and buys nothing.
    target_compile_options(${name} PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

# Lets these test programs use tests/support/engine.hpp, and runs each again on PostgreSQL.
function(graph_os_test_both_engines)
  if(GRAPH_OS_TESTS)
    foreach(name IN LISTS ARGN)
      target_link_libraries(${name} PRIVATE test_engine)
      add_test(NAME ${name}_postgresql COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
      set_tests_properties(${name}_postgresql PROPERTIES ENVIRONMENT GRAPH_OS_TEST_ENGINE=postgresql)
    endforeach()
  endif()
endfunction()

# GCC takes the sources of a unity build for headers, and then objects to every coroutine's frame.
function(graph_os_coroutines name)
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
