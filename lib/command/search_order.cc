#include "lib/command/search_order.h"

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/command/compiler.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

std::string Multiarch(const Invocation& invocation) {
  const std::string machine = MachineOf(invocation);
  return Cat(machine == "ppc64le" ? "powerpc64le" : machine, "-linux-gnu");
}

// The root of the compiler's default directories; empty if that is unknown.
std::string Sysroot(const Invocation& invocation) {
  const Compiler& compiler = invocation.compiler;
  if (!invocation.sysroot.empty()) return JoinPath(invocation.directory, invocation.sysroot);
  if (compiler.traits().hides_sysroot) return "";
  // conda's compilers, under any of their names, have a root of their own beside them.
  if (!compiler.file.empty() && !compiler.file.starts_with("/usr/bin/")) {
    const std::string triplet =
        compiler.triplet.empty() ? Cat(os::HostMachine(), "-conda-linux-gnu") : compiler.triplet;
    std::string beside = Cat(Dirname(compiler.file), "/../", triplet, "/sysroot");
    if (os::IsDirectory(beside)) return beside;
  }
  return MachineOf(invocation) == os::HostMachine() ? "/" : "";
}

std::string Absolute(const Invocation& invocation, std::string_view path) {
  if (path.starts_with('=')) return Cat(Sysroot(invocation), path.substr(1));
  return JoinPath(invocation.directory, path);
}

// The directory of an nvcc's toolkit that holds `include` and `lib`.
std::string ToolkitTargetDir(const Invocation& invocation) {
  std::string root = ToolkitRootOf(invocation.compiler.file);
  for (const std::string& machine : {MachineOf(invocation), std::string("sbsa")}) {
    std::string target = Cat(root, "/targets/", machine, "-linux");
    if (os::IsDirectory(target)) return target;
  }
  return root;
}

// A directory given both as -I and as a system directory loses its -I.
void DropDemoted(SearchOrder& order) {
  const auto system = std::find_if(order.begin(), order.end(),
                                   [](const SearchDir& dir) { return dir.via >= Via::kSystem; });
  const auto demoted = [&](const SearchDir& dir) {
    return std::any_of(system, order.end(),
                       [&](const SearchDir& other) { return other.path == dir.path; });
  };
  order.erase(std::remove_if(order.begin(), system, demoted), system);
}

}  // namespace

Words GuessBuiltInDirs(const Invocation& invocation) {
  const std::string root = invocation.no_default_dirs ? "" : Sysroot(invocation);
  if (root.empty()) return {};
  return {JoinPath(root, "usr/local/include"),
          JoinPath(root, Cat("usr/include/", Multiarch(invocation))),
          JoinPath(root, "usr/include")};
}

Words AskBuiltInDirs(const Invocation& invocation, const os::Environment& env) {
  Words question = {invocation.compiler.word};
  Append(question, invocation.context);
  Append(question, {"-E", "-x", invocation.is_cxx ? "c++" : "c", "/dev/null"});
  Append(question, invocation.is_nvcc() ? Words{"-Xcompiler", "-v"} : Words{"-v"});
  os::Environment plain = env;
  plain.Set("LC_ALL", "C");
  plain.Set("CCACHE_DISABLE", "1");
  for (const std::string_view variable : kIncludeVariables) {
    if (variable.ends_with("PATH")) plain.Unset(variable);
  }
  const absl::StatusOr<os::Captured> answer = os::Capture(question, plain, invocation.directory);
  const size_t start = answer.ok() ? answer->errors.find("#include <...>") : std::string::npos;
  if (start == std::string::npos) return GuessBuiltInDirs(invocation);
  std::string_view text = std::string_view(answer->errors).substr(start);
  TakeLine(text);
  Words dirs;
  while (text.starts_with(' ')) dirs.push_back(Absolute(invocation, Trim(TakeLine(text))));
  return dirs;
}

SearchOrder HeaderSearchOrder(const Invocation& invocation, const os::Environment& env,
                              const Words& built_in) {
  SearchOrder unsorted;
  unsorted.reserve(invocation.include_dirs.size() + built_in.size() + 2);
  const auto add = [&](std::string_view path, Via via) {
    std::string absolute = Absolute(invocation, path);
    if (absolute.ends_with('/') || Has(absolute, "/.")) absolute = Tidy(absolute);
    unsorted.push_back({std::move(absolute), via});
  };
  for (const SearchDir& dir : invocation.include_dirs) add(dir.path, dir.via);
  std::string toolkit;
  if (invocation.is_nvcc() && !invocation.compiler.file.empty()) {
    toolkit = JoinPath(ToolkitTargetDir(invocation), "include");
    add(toolkit, Via::kToolkit);
    add(JoinPath(toolkit, "cccl"), Via::kSystem);
  }
  for (const std::string& dir : os::SearchPathEntries(env.Get("CPATH"))) add(dir, Via::kCpath);
  const std::string_view variable = invocation.is_cxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH";
  for (const std::string& dir : os::SearchPathEntries(env.Get(variable))) {
    add(dir, Via::kSystemVariable);
  }
  for (const std::string& dir : built_in) add(dir, Via::kBuiltIn);
  SearchOrder order;
  order.reserve(unsorted.size());
  for (int via = 0; via <= static_cast<int>(Via::kAfter); ++via) {
    for (SearchDir& dir : unsorted) {
      if (static_cast<int>(dir.via) == via) order.push_back(std::move(dir));
    }
  }
  DropDemoted(order);
  return order;
}

std::optional<SearchDir> FindHeader(const SearchOrder& order, std::string_view header) {
  os::FileFinder finder(header);
  for (const SearchDir& dir : order) {
    if (!finder.IsIn(dir.path)) continue;
    // Demotion also works through symlinks, which is worth finding out only for a hit.
    const auto demotes = [&](const SearchDir& other) {
      return other.via >= Via::kSystem && os::SameFile(other.path, dir.path);
    };
    if (dir.via >= Via::kSystem || !AnyOf(order, demotes)) return dir;
  }
  return std::nullopt;
}

std::string_view Describe(Via via) {
  constexpr std::string_view kNames[] = {
      "-iquote",  "-I for the host compiler", "-I",       "-Wp,-I",    "nvcc's toolkit", "CPATH",
      "-isystem", "C(PLUS)_INCLUDE_PATH",     "built in", "-idirafter"};
  return kNames[static_cast<size_t>(via)];
}

std::string FindLibrary(const Invocation& invocation, const os::Environment& env,
                        const LinkedLibrary& library) {
  Words dirs = invocation.library_dirs;
  if (invocation.is_nvcc()) {
    const std::string toolkit = ToolkitTargetDir(invocation);
    Append(dirs, {JoinPath(toolkit, "lib"), JoinPath(toolkit, "lib64")});
  }
  const std::string root = Sysroot(invocation);
  const auto add_defaults = [&](const Words& relative) {
    if (root.empty()) return;
    for (const std::string& dir : relative) dirs.push_back(JoinPath(root, dir));
  };
  const std::string multiarch = Multiarch(invocation);
  add_defaults({Cat("usr/lib/", multiarch), "usr/lib64", "usr/lib"});
  Append(dirs, os::SearchPathEntries(env.Get("LIBRARY_PATH")));
  if (invocation.linker.empty() || invocation.linker.ends_with("bfd")) {
    add_defaults({Cat("usr/local/lib/", multiarch), "usr/local/lib64", "usr/local/lib"});
  }
  Words names = {Cat("lib", library.name, ".so"), Cat("lib", library.name, ".a")};
  if (library.static_only) names.erase(names.begin());
  if (library.name.starts_with(':')) names = {library.name.substr(1)};
  for (const std::string& dir : dirs) {
    for (const std::string& name : names) {
      if (std::string path = JoinPath(Absolute(invocation, dir), name); os::IsFile(path)) {
        return path;
      }
    }
  }
  return "";
}

bool IsSystemLibraryDir(std::string_view dir) {
  if (dir.starts_with("/usr/")) dir.remove_prefix(4);
  return dir == "/lib" || dir == "/lib64" ||
         (Dirname(dir) == "/lib" && dir.ends_with("-linux-gnu"));
}

std::string ToolkitRootOf(const std::string& nvcc) {
  // A symlink under this name to some other program is a cache or a launcher.
  const std::string real = os::RealPath(nvcc);
  return Dirname(Dirname(Basename(real) == Basename(nvcc) ? real : nvcc));
}

std::string MachineOf(const Invocation& invocation) {
  const std::string machine = invocation.target.substr(0, invocation.target.find('-'));
  if (machine == "powerpc64le") return "ppc64le";
  if (machine == "arm64") return "aarch64";
  return InList("x86_64 aarch64 ppc64le arm", machine) ? machine : os::HostMachine();
}

std::string HostCompilerOf(const Invocation& invocation, const os::Environment& env) {
  const std::string named = invocation.host_compiler.empty() ? std::string(env.Get("NVCC_CCBIN"))
                                                             : invocation.host_compiler;
  if (named.empty()) return "gcc";
  const std::string path = JoinPath(invocation.directory, named);
  if (os::IsDirectory(path)) return JoinPath(path, "gcc");
  return Has(named, "/") ? path : named;
}

}  // namespace cushim
