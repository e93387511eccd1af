// Tells from the commands that led to a compile whether Python is making a wheel, and what for.
#pragma once

#include <vector>

#include "lib/util/text.h"

namespace cushim {

enum class WheelUse {
  kNone,       // No wheel, or an editable one, whose extensions stay where they are built.
  kInstalled,  // pip or uv will install it on this machine.
  kShipped,    // The wheel is the result, and may go to any machine.
};

// `commands` are those of the processes that the compile runs under, the nearest first.
WheelUse WheelUseOf(const std::vector<Words>& commands);

WheelUse WheelUseOfThisProcess();

}  // namespace cushim
