// Lexes each source file once, and lists each directory once, for all threads.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "lib/scan/directives.h"
#include "lib/scan/symbols.h"

namespace cushim {

struct SourceFile {
  std::string path;
  Directives directives;
  // If the file has #pragma once, these symbols tell it from other files as each compiler does.
  // Neither can be a macro's name.
  Symbol clang_identity = 0;  // clang goes by the inode.
  Symbol gcc_identity = 0;    // gcc goes by the text and the time in seconds, so a copy can match.
};

// All that the cache returns lives as long as the cache.
class SourceCache {
 public:
  struct Directory {
    std::string real_path;
    absl::flat_hash_set<std::string> names;
  };

  // Null if there is no such file.
  const SourceFile* File(const std::string& path);
  const Directory& DirectoryAt(const std::string& path);

  // The #define line that the value of a -D option stands for.
  const Directive& Definition(const std::string& option);

  // One object for all definitions with this name and text, so that equal ones compare equal.
  const Directive& Shared(const Directive& definition);

  SymbolTable& symbols() { return symbols_; }

 private:
  std::shared_ptr<const SourceFile> Load(const std::string& path);

  SymbolTable symbols_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const SourceFile>> files_;
  absl::node_hash_map<std::string, Directory> directories_;
  absl::node_hash_map<std::string, Directive> definitions_;
  absl::node_hash_map<std::pair<Symbol, std::string>, Directive> shared_;
};

}  // namespace cushim
