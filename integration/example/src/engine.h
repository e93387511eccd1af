#pragma once

#include <cudnn.h>

// The version of the cuDNN that is loaded.
size_t LoadedVersion();
