graph_os_library(session USES interfaces schema settings TESTS_USE catalog results storage)
set_target_properties(session PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
# GCC takes the sources of a unity build for headers, and then objects to every coroutine's frame.
target_compile_options(session PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
