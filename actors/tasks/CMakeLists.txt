graph_os_library(tasks USES interfaces schema storage audit_journal TESTS_USE catalog session results approvals)
graph_os_coroutines(tasks)
