add_library(test_support STATIC support/main.cpp support/files.cpp)
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
target_compile_options(test_support PRIVATE -O0)
target_link_libraries(test_support PUBLIC base)

add_library(test_engine STATIC support/engine.cpp)
target_compile_options(test_engine PRIVATE -O0)
target_link_libraries(test_engine PUBLIC test_support postgresql)
