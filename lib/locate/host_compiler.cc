#include "lib/locate/host_compiler.h"

#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/ask.h"
#include "lib/command/chain.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {

HostCompiler HostCompilerAt(const std::string& program, const os::Environment& env) {
  HostCompiler compiler = {env.FindProgram(program)};
  if (!os::IsExecutable(compiler.file)) return {};
  const std::string text = AskOnce(compiler.file, "--version", env);
  const std::string clang_major = FirstMatch(text, R"(clang version (\d+))");
  if (!clang_major.empty()) return {compiler.file, "clang", LeadingNumber(clang_major)};
  if (!absl::StrContains(text, "Free Software Foundation")) return compiler;
  return {compiler.file, "gcc", LeadingNumber(FirstMatch(text, R"(^.*?\) (\d+)\.)"))};
}

std::vector<HostCompiler> InstalledHostCompilers(const os::Environment& env) {
  Words dirs = env.PathDirectories();
  for (const char* pattern : {"usr/bin", "opt/rh/*/root/usr/bin", "opt/gcc*/bin"}) {
    Append(dirs, os::Glob("/", pattern));
  }
  const RE2 name(
      absl::StrCat("(?:", os::HostMachine(), R"(-[\w-]+-)?(?:g|clang)\+\+(?:-[\d.]+)?)"));
  std::vector<HostCompiler> all;
  Words seen;
  for (const std::string& dir : dirs) {
    if (!IsAbsolute(dir)) continue;
    for (const std::string& file : os::Glob(dir, "*++*")) {
      if (!RE2::FullMatch(std::string(Basename(file)), name)) continue;
      const std::string real = os::RealPath(file);
      const bool is_launcher = IsCushim(file) || IsCache(real);
      if (is_launcher || !AddOnce(seen, real)) continue;
      HostCompiler compiler = HostCompilerAt(file, env);
      if (compiler.major > 0) all.push_back(std::move(compiler));
    }
  }
  absl::c_stable_sort(all, [](const HostCompiler& a, const HostCompiler& b) {
    return std::tie(a.family, a.major) > std::tie(b.family, b.major);
  });
  return all;
}

std::string Describe(const HostCompiler& compiler) {
  if (compiler.family.empty()) return compiler.file;
  return absl::StrCat(compiler.family, " ", compiler.major, " (", compiler.file, ")");
}

}  // namespace cushim
