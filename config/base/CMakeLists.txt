graph_os_library(base USES fmt::fmt spdlog::spdlog_header_only nlohmann_json::nlohmann_json
  OpenSSL::Crypto Threads::Threads)
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS GRAPH_OS_VERSION="${PROJECT_VERSION}")
