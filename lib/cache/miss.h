// Says why a compile missed, by comparing its inputs with those of an earlier one.
#pragma once

#include <optional>
#include <string>

#include "lib/cache/inputs.h"
#include "lib/cache/key_record.h"

namespace cushim {

// Completes "It missed because ...".
std::string WhyMissed(const std::optional<KeyRecord>& earlier, const CompileInputs& now,
                      const std::string& key);

}  // namespace cushim
