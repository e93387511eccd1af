// The one format of stored state: a name and version, "key=value" lines, and a checksum.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {

// Keys and values in order. A key may repeat, and readers skip the keys that they do not know.
using Record = std::vector<std::pair<std::string, std::string>>;

// `format` is a name and a version, such as "cushim-repair 1".
std::string Serialize(absl::string_view format, const Record& record);

// Empty if the text is damaged or in another format.
std::optional<Record> Deserialize(absl::string_view format, absl::string_view text);

// The first value of `key`; empty if the record has none.
std::string ValueOf(const Record& record, absl::string_view key);

void AddEach(Record& record, absl::string_view key, const Words& values);

}  // namespace cushim
