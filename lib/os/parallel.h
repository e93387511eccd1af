// Spreads numbered pieces of work over the cores.
#pragma once

#include <cstddef>
#include <functional>

namespace cushim::os {

// The cores that this process may use.
size_t CoreCount();

// Calls `work(thread, index)` for each index below `count`. Threads take `batch` neighbours at a
// time.
void ForEachInParallel(size_t count, size_t threads, size_t batch,
                       const std::function<void(size_t thread, size_t index)>& work);

}  // namespace cushim::os
