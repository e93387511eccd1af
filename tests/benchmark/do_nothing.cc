// Stands in for a compiler, so that only the launcher is measured. Like g++, it is linked
// dynamically against the C library.
int main() {}
