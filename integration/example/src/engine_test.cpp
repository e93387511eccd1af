#include "engine.h"

void PrintVersions(size_t header, size_t library);

int main() { PrintVersions(CUDNN_VERSION, LoadedVersion()); }
