// `cushim audit` on PyTorch's real source, beside clang-scan-deps with the same threads, and then
// on a generated database at two sizes.
//
//   audit_benchmark [BUILD]
//
// It configures the PyTorch that `tests/run.sh --slow` fetches. BUILD is a build directory of
// PyTorch to use instead; what that has yet to generate is generated in it.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "tests/benchmark/measure.h"
#include "tests/support/packages.h"

namespace cushim {
namespace {

constexpr int kFilesPerTarget = 30;
constexpr int kLibraries = 32;
constexpr int kHeadersPerLibrary = 20;

std::string N(int number) { return std::to_string(number); }

std::string Include(int library, int header) {
  return absl::StrCat("#include <lib", N(library), "/header", N(header), ".h>\n");
}

// Each header includes two others and one of the C++ library's.
void WriteHeaders(const Bench& bench) {
  const char* standard[] = {"vector", "string", "memory", "map", "algorithm", "functional"};
  for (int library = 0; library < kLibraries; ++library) {
    for (int header = 0; header < kHeadersPerLibrary; ++header) {
      std::string text = absl::StrCat("#pragma once\n#include <", standard[header % 6],
                                      ">\n#ifdef _WIN32\n#include <windows.h>\n#endif\n");
      if (header > 0) text += Include(library, header - 1);
      if (library > 0) text += Include(library / 2, header);
      for (int line = 0; line < 50; ++line) {
        absl::StrAppend(&text, "int f", N(library), "_", N(header), "_", N(line),
                        "(int);  // Does a thing.\n");
      }
      bench.Write(absl::StrCat("src/lib", N(library), "/include/lib", N(library), "/header",
                               N(header), ".h"),
                  text);
    }
  }
  bench.Write("src/lib0/include/lib0/wrapper.h", "#include <cudnn.h>\n");
}

// One target in ten uses cuDNN. Of every 3,000 files, ten are in a target that has dropped the
// flag.
void WriteDatabase(const Bench& bench, int entries) {
  std::string flags = absl::StrCat("--sysroot=", bench.Path("sysroot"), " -std=c++17 -O2");
  for (int library = 0; library < kLibraries; ++library) {
    absl::StrAppend(&flags, " -I", bench.Path(absl::StrCat("src/lib", N(library), "/include")));
  }
  for (int i = 0; i < 40; ++i) flags += absl::StrCat(" -DUSE_SOME_FEATURE_", N(i), " -Wno-error");
  Words lines;
  for (int i = 0; i < entries; ++i) {
    const int target = i / kFilesPerTarget;
    const bool dropped = target % 100 == 50;
    const bool uses = target % 10 == 0 && (!dropped || i % 3 == 0);
    const std::string dir = bench.Path(absl::StrCat("src/target", N(target)));
    const std::string file = absl::StrCat(dir, "/file", N(i), ".cpp");
    bench.Write(file,
                absl::StrCat(Include(i % kLibraries, i % kHeadersPerLibrary),
                             Include(i * 7 % kLibraries, i * 3 % kHeadersPerLibrary),
                             uses ? "#include <lib0/wrapper.h>\n" : "", "int file", N(i), ";\n"));
    lines.push_back(absl::StrCat(
        R"({"directory": ")", bench.Path("src"), R"(", "file": ")", file,
        R"(", "command": "/usr/bin/g++ -I)", dir, " ", flags,
        uses && !dropped ? absl::StrCat(" -isystem ", bench.Path("cudnn/include")) : "",
        " -o CMakeFiles/target", N(target), ".dir/file", N(i), ".o -c ", file, "\"}"));
  }

  bench.Write(absl::StrCat(N(entries), ".json"),
              absl::StrCat("[", absl::StrJoin(lines, ",\n"), "]\n"));
}

Words AuditOf(const std::string& path) {
  return {Bench::Tool("cushim"), "audit", "-j", std::to_string(os::CoreCount()), "-p", path};
}

void PrintTimes(const std::vector<Contestant>& contestants) {
  for (const Contestant& contestant : contestants) {
    std::printf("  %-44s %7.2f s  %5.1fx  %5ld MB\n", contestant.name.c_str(),
                contestant.median_ms / 1000, contestant.median_ms / contestants[0].median_ms,
                contestant.peak_kb / 1024);
  }
  std::fflush(stdout);
}

void MeasurePyTorch(Bench& bench, std::string build, const std::string& scanner) {
  bench.env.Unset("CUDNN_INCLUDE_DIR");
  bench.env.Unset("CUDNN_LIB_DIR");
  if (build.empty()) {
    build = bench.Path("pytorch/build");
    bench.Shell(absl::StrCat(
        "CXXFLAGS=--sysroot=$PWD/sysroot ",
        ShellJoin({Tidy(JoinPath(Dirname(__FILE__), "../../integration/scripts/pytorch.sh")),
                   "configure", PackagesDir(), "pytorch"})));
  }
  std::vector<Contestant> before = {
      {"cushim audit, before code generation", AuditOf(build), nullptr, 1}};
  bench.Measure(before, 3, ".");
  // The audit's own hint says what to generate. clang-scan-deps cannot read nvcc's commands.
  bench.Shell(
      absl::StrCat(ShellJoin(AuditOf(build)), " | sed -n 's/^hint: to generate.*, run: //p' | sh"));
  bench.Shell(ShellJoin({"python3", "-c", R"(import json, sys
host = [entry for entry in json.load(open(sys.argv[1])) if not entry["file"].endswith(".cu")]
json.dump(host, open("host.json", "w")))",
                         JoinPath(build, "compile_commands.json")}));
  std::vector<Contestant> after = {{"cushim audit, all commands", AuditOf(build), nullptr, 1}};
  bench.Measure(after, 3, ".");
  std::vector<Contestant> rival = {
      {"clang-scan-deps, host commands only (1 run)",
       {scanner, "-j", std::to_string(os::CoreCount()), "--compilation-database=host.json"},
       nullptr,
       1}};
  bench.Measure(rival, 1, ".");
  std::puts("PyTorch");
  PrintTimes({after[0], before[0], rival[0]});
}

void MeasureGrowth(const Bench& bench) {
  // Written by a child, whose memory would otherwise count towards the peak of those that follow.
  if (const pid_t writer = fork(); writer == 0) {
    WriteHeaders(bench);
    for (const int entries : {3000, 30000}) WriteDatabase(bench, entries);
    _exit(0);
  } else {
    waitpid(writer, nullptr, 0);
  }
  std::vector<Contestant> contestants = {
      {"cushim audit, 3,000 entries", AuditOf("3000.json"), nullptr, 1},
      {"cushim audit, 30,000 entries", AuditOf("30000.json"), nullptr, 1}};
  bench.Measure(contestants, 3, ".");
  std::puts("A generated database");
  PrintTimes(contestants);
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  using namespace cushim;  // NOLINT(google-build-using-namespace)
  const Words scanners = os::Glob("/usr/bin", "clang-scan-deps*");
  if (scanners.empty()) {
    std::fputs("clang-scan-deps is not installed; it is in Debian's clang-tools\n", stderr);
    return 1;
  }
  if (argc < 2 && !os::Exists(JoinPath(PackagesDir(), "pytorch.done"))) {
    std::fputs("PyTorch is not fetched; run tests/run.sh --slow\n", stderr);
    return 1;
  }
  std::printf("%zu threads (median of 3, ratio to the first, peak memory)\n", os::CoreCount());
  std::fflush(stdout);
  Bench bench;
  MeasureGrowth(bench);
  MeasurePyTorch(bench, argc < 2 ? "" : os::RealPath(argv[1]), scanners.back());
}
