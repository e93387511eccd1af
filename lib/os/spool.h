// Holds a stream of output of any size in bounded memory, until it is shown or thrown away.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"

namespace cushim::os {

class Spool {
 public:
  Spool(int destination, std::string temporary_dir)
      : destination_(destination), temporary_dir_(std::move(temporary_dir)) {}

  // What does not fit in memory goes to an unnamed file. If that fails, the spool is released
  // and passes everything straight on.
  void Add(absl::string_view data);

  // Writes what is held to the destination. False if any of the stream could not be written.
  bool Release();

  bool released() const { return released_; }

  // The start and the end of the stream, which is where a compiler says why it stopped.
  std::string Excerpt() const;

  // Nothing if the stream is longer than `limit`, or is no longer held.
  std::optional<std::string> Whole(size_t limit) const;

 private:
  // False if there is no room for `data`.
  bool Hold(absl::string_view data);

  // The last `size` bytes of the file, or fewer if they cannot be read.
  std::string Tail(size_t size) const;

  int destination_;
  std::string temporary_dir_;
  std::string head_;
  Descriptor rest_;
  size_t rest_size_ = 0;
  bool released_ = false;
  bool intact_ = true;  // No write to the destination has failed.
};

}  // namespace cushim::os
