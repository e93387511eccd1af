// Before main, a static glibc reads /proc/self/exe, so that dlopen can expand $ORIGIN. That makes
// the kernel build and tear down /proc entries for the process, and cushim never calls dlopen.
// The linker's --wrap sends the call here; with a C library that makes no such call, it is unused.

extern "C" const char* __wrap__dl_get_origin() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): glibc's own answer where /proc is not mounted.
  return reinterpret_cast<const char*>(-1);
}
