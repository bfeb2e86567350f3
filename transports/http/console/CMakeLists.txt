graph_os_library(console USES http findings pins)

# The pages are compiled in as they are written.
file(GLOB assets CONFIGURE_DEPENDS assets/*)
set(rows "")
foreach(asset IN LISTS assets)
  file(READ ${asset} content)
  cmake_path(GET asset FILENAME name)
  string(APPEND rows "{\"${name}\", R\"asset(${content})asset\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
configure_file(assets.cpp.in assets.cpp @ONLY)
target_sources(console PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
