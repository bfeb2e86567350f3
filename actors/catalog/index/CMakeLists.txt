graph_os_library(tool_index USES base ${STEMMER_LIBRARY})
