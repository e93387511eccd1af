// The least that any launcher can cost.
#include <unistd.h>

int main(int, char** argv) { return execv(argv[1], argv + 1); }
