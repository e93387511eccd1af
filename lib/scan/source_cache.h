// Each source file scanned once, and each directory listed once, for all threads.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "lib/scan/directives.h"

namespace cushim {

struct SourceFile {
  std::string path;
  Directives directives;
  bool readable = true;
};

class SourceCache {
 public:
  using Listing = absl::flat_hash_set<std::string>;

  // Null if there is no such file. What is returned lives as long as the cache.
  const SourceFile* File(const std::string& path);
  const Listing& Names(const std::string& dir);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const SourceFile>> files_;
  absl::flat_hash_map<std::string, std::unique_ptr<const Listing>> listings_;
};

}  // namespace cushim
