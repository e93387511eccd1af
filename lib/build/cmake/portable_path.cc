#include "lib/build/cmake/portable_path.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

std::string CMakeQuote(const std::string& path) {
  if (IsSafeForNvcc(path)) return path;
  return absl::StrCat(
      "\"", absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}}), "\"");
}

// The cache entry whose value is `path`, as a reference; empty if there is none.
std::string EntryFor(const std::string& path, const Library& library, const Build& build) {
  for (const NamedValue& named : NamedByCMake(library, build.cache())) {
    if (os::SameFile(named.value, path)) return absl::StrCat("${", named.origin.name, "}");
  }
  return "";
}

// The options of find_path or find_library that lead to `dir`; empty if only its path would.
std::string SearchFor(const std::string& dir, const Install& install, const Build& build,
                      const os::Environment& env, CMakeFix& fix) {
  const std::string real = os::RealPath(dir);
  const auto below = [&](const std::string& hints, const std::string& base, absl::string_view up) {
    const std::string suffix = absl::StrCat(up, absl::ClippedSubstr(real, base.size() + 1));
    return absl::StrCat("HINTS ", hints,
                        suffix.empty() ? "" : " PATH_SUFFIXES " + CMakeQuote(suffix));
  };
  const bool is_standalone = install.library->is_standalone();
  const Library& library = install.library->owner();
  NamedValues names = NamedByCMake(library, build.cache());
  Append(names, NamedByEnvironment(library, env));
  names.push_back(
      {FromVariable("CONDA_PREFIX"), Part::kRoot, std::string(env.Get("CONDA_PREFIX"))});
  for (const NamedValue& named : names) {
    if (!IsAbsolute(named.value) || !os::IsDirectory(named.value)) continue;
    const std::string hints = named.origin.kind == Origin::Kind::kCMakeCache
                                  ? absl::StrCat("${", named.origin.name, "}")
                                  : absl::StrCat("ENV ", named.origin.name);
    const std::string base = os::RealPath(named.value);
    if (IsWithin(real, base)) return below(hints, base, "");
    if (Dirname(real) == Dirname(base)) return below(hints, Dirname(base), "../");
  }
  if (const std::string site = SiteOf(real); !site.empty()) {
    AddOnce(fix.finds, "find_package(Python COMPONENTS Interpreter)");
    return below("${Python_SITEARCH} ENV PYTHONPATH", site, "");
  }
  // FindCUDAToolkit takes the toolkit of the project's own CUDA compiler.
  const std::string nvcc = build.Entry("CMAKE_CUDA_COMPILER");
  if (const std::string root = Dirname(Dirname(os::RealPath(RealProgram(nvcc, env))));
      !is_standalone && IsAbsolute(nvcc) && IsWithin(real, root)) {
    AddOnce(fix.finds, "find_package(CUDAToolkit REQUIRED)");
    return below("${CUDAToolkit_BIN_DIR}", root, "../");
  }
  // Only a setting of cushim's names it, or a search found it.
  const std::string variable = is_standalone ? absl::StrCat(library.prefix, "_ROOT") : "CUDA_HOME";
  const std::string root = AboveTargets(RootOf(real));
  if (!IsWithin(real, root)) return "";
  fix.setting = absl::StrCat(variable, "=", ShellQuote(root));
  return below("ENV " + variable, root, "");
}

// A wheel has only the name with the major version.
std::string NamesToFind(const std::string& file) {
  const std::string own = FirstMatch(Basename(file), R"(^(.*?\.(?:a$|so(?:\.\d+)?)))");
  return absl::EndsWith(own, ".a")
             ? own
             : absl::StrCat("NAMES ", LinkNameOf(file), " ", own, " NAMES_PER_DIR");
}

}  // namespace

CMakeFix FindForEntry(const std::string& entry, const std::string& file, const Install& install,
                      const os::Environment& env) {
  CMakeFix fix;
  const std::string search =
      SearchFor(file.empty() ? install.headers.dir : Dirname(file), install, Build(), env, fix);
  if (search.empty()) return {};
  fix.finds.push_back(
      file.empty()
          ? absl::StrCat("find_path(", entry, " ", install.library->main_header(), " ", search, ")")
          : absl::StrCat("find_library(", entry, " ", NamesToFind(file), " ", search, ")"));
  return fix;
}

Words EntriesUsedBy(const CMakeFix& fix, const Build& build) {
  Words names = AllMatches(
      absl::StrCat(absl::StrJoin(fix.finds, ""), fix.include_dir, absl::StrJoin(fix.libraries, "")),
      R"(\$\{(\w+)\})");
  std::erase_if(names, [&](const std::string& name) { return build.Entry(name).empty(); });
  return names;
}

std::string IncludeDirInCMake(const Install& install, const Build& build,
                              const os::Environment& env, CMakeFix& fix) {
  const std::string& dir = install.headers.dir;
  const Library& library = *install.library;
  if (std::string entry = EntryFor(dir, library, build); !entry.empty()) return entry;
  const std::string header(library.main_header());
  const std::string search =
      os::IsFile(JoinPath(dir, header)) ? SearchFor(dir, install, build, env, fix) : "";
  if (search.empty()) return CMakeQuote(dir);
  // A name that no find module has, since a cache entry that is set already would not be searched
  // for.
  const std::string variable = absl::StrCat(absl::AsciiStrToUpper(library.key), "_HEADER_DIR");
  AddOnce(fix.finds, absl::StrCat("find_path(", variable, " ", header, " ", search, " REQUIRED)"));
  return absl::StrCat("${", variable, "}");
}

std::string LibraryInCMake(const std::string& file, const Install& install, const Build& build,
                           const os::Environment& env, CMakeFix& fix) {
  if (std::string entry = EntryFor(file, *install.library, build); !entry.empty()) return entry;
  const std::string name(LinkNameOf(file));
  const std::string search =
      IsIdentifier(name) ? SearchFor(Dirname(file), install, build, env, fix) : "";
  if (search.empty()) return CMakeQuote(file);
  const std::string variable = absl::StrCat(absl::AsciiStrToUpper(name), "_LIBRARY_FILE");
  AddOnce(fix.finds, absl::StrCat("find_library(", variable, " ", NamesToFind(file), " ", search,
                                  " REQUIRED)"));
  return absl::StrCat("${", variable, "}");
}

}  // namespace cushim
