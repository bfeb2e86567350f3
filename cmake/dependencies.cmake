# Every library comes from the system; tools/packages.txt names the Debian packages.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(CURL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL 15 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
find_library(CAF_LIBRARY caf_core REQUIRED)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)
find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
# Static, because the shared one's relocations alone take a quarter of a megabyte of memory.
find_library(STEMMER_LIBRARY libstemmer.a REQUIRED)

# The compiler's own runtime libraries, which the loader may not know.
separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${flags} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE STANDARD_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${STANDARD_LIBRARY} STANDARD_LIBRARY)
cmake_path(GET STANDARD_LIBRARY PARENT_PATH CMAKE_BUILD_RPATH)
