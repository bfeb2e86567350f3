graph_os_library(tasks USES interfaces schema storage audit_journal TESTS_USE catalog results)
graph_os_coroutines(tasks)
graph_os_test_both_engines(test_tasks)
