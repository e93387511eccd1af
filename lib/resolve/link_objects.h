// The objects that go into a link, and the headers that they were compiled with.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/state/output_records.h"
#include "lib/util/text.h"

namespace cushim {

struct LinkObject {
  std::string file;
  std::string member;  // Its name, if the file is an archive.
  absl::string_view bytes;

  std::string name() const;
};

// Visits each of `files`, or each of its members if it is an archive. The system's libraries and
// NVIDIA's own are left out.
void ForEachObject(const Words& files, absl::FunctionRef<void(const LinkObject&)> visit);

// What is known of the headers of one library, for the objects that use it.
struct ObjectHeaders {
  std::vector<HeadersUsed> known;  // One for each version.
  Words unknown;                   // The objects that were not compiled through cushim.

  void Add(const HeadersUsed& used);
};

// Looks up each object in `files` in the `records`. An object without a record is unknown if it has
// a symbol of the library, and is otherwise left out.
ObjectHeaders HeadersOfObjects(const Words& files, const Library& library,
                               const OutputRecords& records);

// The version of the library's headers among the files that a compile `included`. The version is
// empty if none of them states one.
HeadersUsed HeadersAmong(const Words& included, const Library& library);

}  // namespace cushim
