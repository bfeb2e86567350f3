// jemalloc's options. It saves a tenth of a call's time over the C library's allocator.

// With one arena, any thread can use what another has freed, so memory does not creep up as each
// in turn meets its largest job. What stays unused for a second goes back to the system.
extern "C" {
const char* malloc_conf =
    "narenas:1,oversize_threshold:0,tcache_max:4096,dirty_decay_ms:1000,background_thread:true";
}
