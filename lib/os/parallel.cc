#include "lib/os/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace cushim::os {

size_t CoreCount() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return CPU_COUNT(&cores);
}

void ForEachInParallel(size_t count, size_t threads, size_t batch,
                       const std::function<void(size_t thread, size_t index)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> pool;
  for (size_t thread = 0; thread < std::min(threads, count); ++thread) {
    pool.emplace_back([&, thread] {
      for (size_t start = next.fetch_add(batch); start < count; start = next.fetch_add(batch)) {
        for (size_t index = start; index < std::min(start + batch, count); ++index) {
          work(thread, index);
        }
      }
    });
  }
}

}  // namespace cushim::os
