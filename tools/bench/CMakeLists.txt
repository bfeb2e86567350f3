add_executable(echo-child echo_child.cpp)
target_link_libraries(echo-child PRIVATE protocol)
