#include "engine.h"

size_t LoadedVersion() { return cudnnGetVersion(); }
