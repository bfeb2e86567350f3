cmake_minimum_required(VERSION 4.4)
project(graph-os VERSION 0.3.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "graph-os needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(GRAPH_OS_TESTS "Build the tests and their fixtures" OFF)
option(GRAPH_OS_FUZZ "Build the libFuzzer programs" OFF)
option(GRAPH_OS_WERROR "Treat warnings as errors" OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Each folder with a CMakeLists.txt is one library or program.
file(GLOB components CONFIGURE_DEPENDS
  config/*/CMakeLists.txt actors/*/CMakeLists.txt actors/*/*/CMakeLists.txt
  transports/*/CMakeLists.txt transports/*/*/CMakeLists.txt
  tools/*/CMakeLists.txt tools/graph-os/*/CMakeLists.txt)
if(GRAPH_OS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRAPH_OS_TESTS OR GRAPH_OS_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
foreach(component IN LISTS components)
  cmake_path(GET component PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)
