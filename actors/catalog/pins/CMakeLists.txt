graph_os_library(pins USES storage interfaces)
graph_os_test_both_engines(test_pins)
