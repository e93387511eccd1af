#include "lib/command/search_order.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/ask.h"
#include "lib/command/compiler.h"
#include "lib/command/toolkit.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Debian's name for the target, as in /usr/lib/x86_64-linux-gnu.
std::string Multiarch(const Invocation& invocation) {
  std::string machine = MachineOf(invocation);
  if (machine == "ppc64le") machine = "powerpc64le";
  return absl::StrCat(machine, "-linux-gnu");
}

// The root of the compiler's default directories; empty if that is unknown.
std::string Sysroot(const Invocation& invocation) {
  const Compiler& compiler = invocation.compiler;
  if (!invocation.sysroot.empty()) return JoinPath(invocation.directory, invocation.sysroot);
  if (compiler.traits().hides_sysroot) return "";
  // conda's compilers, under any of their names, have a root of their own beside them.
  if (!compiler.file.empty() && !absl::StartsWith(compiler.file, "/usr/bin/")) {
    std::string triplet = compiler.triplet;
    if (triplet.empty()) triplet = absl::StrCat(os::HostMachine(), "-conda-linux-gnu");
    std::string beside = absl::StrCat(Dirname(compiler.file), "/../", triplet, "/sysroot");
    if (os::IsDirectory(beside)) return beside;
  }
  const bool is_cross_compile = MachineOf(invocation) != os::HostMachine();
  if (is_cross_compile) return "";
  return "/";
}

// Compilers take a leading "=" for the sysroot, as in -I=/usr/include.
std::string Absolute(const Invocation& invocation, absl::string_view path) {
  if (absl::StartsWith(path, "=")) return absl::StrCat(Sysroot(invocation), path.substr(1));
  return JoinPath(invocation.directory, path);
}

bool IsSystemSearchDir(const SearchDir& dir) { return dir.via >= Via::kSystem; }

// A directory given both as -I and as a system directory loses its -I.
void DropDemoted(SearchOrder& order) {
  const auto system = absl::c_find_if(order, IsSystemSearchDir);
  const auto demoted = [&](const SearchDir& dir) {
    return std::any_of(system, order.end(),
                       [&](const SearchDir& other) { return other.path == dir.path; });
  };
  order.erase(std::remove_if(order.begin(), system, demoted), system);
}

// The value of -x for the command's language.
const char* LanguageName(const Invocation& invocation) { return invocation.is_cxx ? "c++" : "c"; }

// Has the compiler preprocess an empty file under -v. The list is empty if that does not work.
SearchList AskForSearchList(const Invocation& invocation, const os::Environment& env) {
  Words question = {invocation.compiler.word};
  Append(question, invocation.context);
  Append(question, {"-E", "-x", LanguageName(invocation), "/dev/null"});
  if (invocation.is_nvcc()) question.emplace_back("-Xcompiler");
  question.emplace_back("-v");
  const os::Captured answer = Ask(question, env, invocation.directory).value_or(os::Captured());
  return ParseSearchList(answer.errors);
}

Words AskBuiltInDirsAnew(const Invocation& invocation, os::Environment env) {
  // The directories of CPATH and its like would be listed as if they were built in.
  for (const absl::string_view variable : kIncludeVariables) {
    if (absl::EndsWith(variable, "PATH")) env.Unset(variable);
  }
  const SearchList list = AskForSearchList(invocation, env);
  if (list.angled.empty()) return GuessBuiltInDirs(invocation);
  // Directories that do not exist yet have no known place in the order, and may come first.
  Words dirs = list.missing;
  Append(dirs, list.angled);
  for (std::string& dir : dirs) dir = Absolute(invocation, dir);
  return dirs;
}

// The directories that the linker searches, in order. Some may be relative.
Words LinkerSearchDirs(const Invocation& invocation, const os::Environment& env) {
  Words dirs = invocation.library_dirs;
  if (invocation.is_nvcc()) {
    const std::string toolkit = ImplicitToolkitDir(invocation, env);
    Append(dirs, {JoinPath(toolkit, "lib"), JoinPath(toolkit, "lib64")});
  }
  const std::string sysroot = Sysroot(invocation);
  const auto add_defaults = [&](const Words& relative) {
    if (sysroot.empty()) return;
    for (const std::string& dir : relative) dirs.push_back(JoinPath(sysroot, dir));
  };
  const std::string multiarch = Multiarch(invocation);
  add_defaults({absl::StrCat("usr/lib/", multiarch), "usr/lib64", "usr/lib"});
  Append(dirs, os::SearchPathEntries(env.Get("LIBRARY_PATH")));
  // Only the default linker, bfd, searches /usr/local unasked.
  const bool uses_bfd = invocation.linker.empty() || absl::EndsWith(invocation.linker, "bfd");
  if (uses_bfd) {
    add_defaults({absl::StrCat("usr/local/lib/", multiarch), "usr/local/lib64", "usr/local/lib"});
  }
  return dirs;
}

// The file names that the linker tries in each directory. "-l:libz.so.1" gives the name in full.
Words LibraryFileNames(const LinkedLibrary& library) {
  if (absl::StartsWith(library.name, ":")) return {library.name.substr(1)};
  const std::string archive = absl::StrCat("lib", library.name, ".a");
  if (library.static_only) return {archive};
  return {absl::StrCat("lib", library.name, ".so"), archive};
}

}  // namespace

Words GuessBuiltInDirs(const Invocation& invocation) {
  if (invocation.no_default_dirs) return {};
  const std::string root = Sysroot(invocation);
  if (root.empty()) return {};
  return {JoinPath(root, "usr/local/include"),
          JoinPath(root, absl::StrCat("usr/include/", Multiarch(invocation))),
          JoinPath(root, "usr/include")};
}

SearchList ParseSearchList(absl::string_view verbose_output) {
  SearchList list;
  Words* section = nullptr;
  while (!verbose_output.empty()) {
    absl::string_view line = TakeLine(verbose_output);
    if (absl::ConsumePrefix(&line, "ignoring nonexistent directory \"")) {
      list.missing.emplace_back(absl::StripSuffix(line, "\""));
    } else if (absl::ConsumePrefix(&line, "ignoring duplicate directory \"")) {
      list.repeated.emplace_back(absl::StripSuffix(line, "\""));
    } else if (line == "#include \"...\" search starts here:") {
      section = &list.quoted;
    } else if (line == "#include <...> search starts here:") {
      section = &list.angled;
    } else if (line == "End of search list.") {
      section = nullptr;
    } else if (section != nullptr) {
      section->emplace_back(absl::StripPrefix(line, " "));
    } else if (!absl::StartsWith(line, "  as it is a non-system directory")) {
      absl::StrAppend(&list.messages, line, "\n");
    }
  }
  return list;
}

Words AskBuiltInDirs(const Invocation& invocation, const os::Environment& env) {
  static std::mutex mutex;
  static auto& answers = *new std::map<Words, Words>();
  Words key = {invocation.compiler.file, LanguageName(invocation), std::string(env.Get("PATH"))};
  Append(key, invocation.context);
  if (!invocation.context.empty()) key.push_back(invocation.directory);
  const std::lock_guard lock(mutex);
  const auto [at, is_new] = answers.try_emplace(key);
  if (is_new) at->second = AskBuiltInDirsAnew(invocation, env);
  return at->second;
}

SearchOrder HeaderSearchOrder(const Invocation& invocation, const os::Environment& env,
                              const Words& built_in) {
  SearchOrder order;
  const auto add = [&](absl::string_view path, Via via) {
    order.push_back({Tidy(Absolute(invocation, path)), via});
  };
  for (const SearchDir& dir : invocation.include_dirs) add(dir.path, dir.via);
  const std::string root = ImplicitToolkitDir(invocation, env);
  const std::string toolkit = JoinPath(root, "include");
  // A distribution's nvcc adds no directory, because its headers are among the system's.
  if (invocation.is_nvcc() && !root.empty() && root != "/usr") {
    add(toolkit, Via::kToolkit);
    // CUDA 13 keeps Thrust, CUB and cuda/std here.
    add(JoinPath(toolkit, "cccl"), Via::kSystem);
  }
  for (const std::string& dir : os::SearchPathEntries(env.Get("CPATH"))) add(dir, Via::kCpath);
  const absl::string_view variable = invocation.is_cxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH";
  for (const std::string& dir : os::SearchPathEntries(env.Get(variable))) {
    add(dir, Via::kSystemVariable);
  }
  for (const std::string& dir : built_in) add(dir, Via::kBuiltIn);
  // In its CUDA mode, clang adds the toolkit's headers after its own default directories.
  if (!invocation.is_nvcc() && !root.empty()) add(toolkit, Via::kBuiltIn);
  absl::c_stable_sort(order, [](const SearchDir& a, const SearchDir& b) { return a.via < b.via; });
  DropDemoted(order);
  return order;
}

std::optional<SearchDir> FindHeader(const SearchOrder& order, absl::string_view header) {
  for (const SearchDir& dir : order) {
    if (!os::IsFile(JoinPath(dir.path, header))) continue;
    // A directory also loses its -I if a system directory is a symlink to it. Finding that out
    // takes system calls, so it is done only for a directory that has the header.
    const auto demotes = [&](const SearchDir& other) {
      return IsSystemSearchDir(other) && os::SameFile(other.path, dir.path);
    };
    if (IsSystemSearchDir(dir) || !absl::c_any_of(order, demotes)) return dir;
  }
  return std::nullopt;
}

absl::string_view Describe(Via via) {
  constexpr absl::string_view kNames[] = {
      "-iquote",  "-I for the host compiler", "-I",       "-Wp,-I",    "nvcc's toolkit", "CPATH",
      "-isystem", "C(PLUS)_INCLUDE_PATH",     "built in", "-idirafter"};
  return kNames[static_cast<size_t>(via)];
}

std::string FindLibrary(const Invocation& invocation, const os::Environment& env,
                        const LinkedLibrary& library) {
  const Words names = LibraryFileNames(library);
  for (const std::string& dir : LinkerSearchDirs(invocation, env)) {
    for (const std::string& name : names) {
      std::string path = JoinPath(Absolute(invocation, dir), name);
      if (os::IsFile(path)) return path;
    }
  }
  return "";
}

bool IsSystemLibraryDir(absl::string_view dir) {
  if (absl::StartsWith(dir, "/usr/")) dir.remove_prefix(4);
  if (dir == "/lib" || dir == "/lib64") return true;
  return Dirname(dir) == "/lib" && absl::EndsWith(dir, "-linux-gnu");
}

std::string MachineOf(const Invocation& invocation) {
  std::string machine = invocation.target.substr(0, invocation.target.find('-'));
  if (machine == "powerpc64le") return "ppc64le";
  if (machine == "arm64") return "aarch64";
  if (machine == "amd64") return "x86_64";
  if (IsOneOf(machine, {"i486", "i586", "i686"})) return "i386";
  if (absl::StartsWith(machine, "armv")) return "arm";
  // The target is real if it has several parts, or came from an option. A one-word prefix of the
  // compiler's name, as in afl-g++, is no target.
  const bool is_target =
      absl::StrContains(invocation.target, '-') || invocation.target != invocation.compiler.triplet;
  if (!is_target) return os::HostMachine();
  return machine;
}

}  // namespace cushim
