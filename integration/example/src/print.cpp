// This file needs no cuDNN, so cushim leaves its command alone.
#include <cstdio>

void PrintVersions(size_t header, size_t library) {
  std::printf("header %zu library %zu\n", header, library);
}
