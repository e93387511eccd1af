// Records on this machine that only save work. Together they never outgrow 1 GB.
#pragma once

#include <string>

#include "lib/os/environment.h"
#include "lib/util/record.h"

namespace cushim {

// `name` is a digest. Empty if there is no such record.
Record LoadLocalRecord(const std::string& name, const os::Environment& env);

void SaveLocalRecord(const std::string& name, const Record& record, const os::Environment& env);

}  // namespace cushim
