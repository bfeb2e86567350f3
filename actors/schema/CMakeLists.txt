graph_os_library(schema USES base secrets PkgConfig::pcre2)
