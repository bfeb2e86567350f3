graph_os_library(session USES interfaces schema settings TESTS_USE catalog storage)
set_target_properties(session PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
graph_os_coroutines(session)
