#include <cstdint>

#include "tests/fuzz/engine/engine.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graph_os::fuzz::run_watched(graph_os::fuzz::GRAPH_OS_FUZZ_TARGET,
                              {reinterpret_cast<const char*>(data), size});
  return 0;
}
