add_executable(echo-child echo_child.cpp echo_http.cpp)
target_link_libraries(echo-child PRIVATE protocol)
