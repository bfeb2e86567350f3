# toml++ is compiled in, since its library would be loaded by every process for one command.
pkg_check_modules(tomlplusplus REQUIRED tomlplusplus)
graph_os_library(server_lists USES catalog_file)
