#include "lib/reports/repairs/still_supplied.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "lib/build/cmake_cache.h"
#include "lib/build/target.h"
#include "lib/command/invocation.h"
#include "lib/locate/exported.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/portable_path.h"
#include "lib/repair/reasons.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// What people wrote, and not what a configure step made of it under `run`.
std::string BuildFilesOf(const std::string& build_dir) {
  const auto read = [&](const char* name) {
    return os::ReadFile(JoinPath(build_dir, name)).value_or("");
  };
  const std::string status = read("config.status");
  const std::string source_dir =
      FirstMatch(status, R"((?m)^srcdir='(.*)'$)") +
      FirstMatch(read("meson-info/meson-info.json"), R"re("source": *"(.*?)")re");
  std::string text = FirstMatch(status, "(?m)^ac_cs_config=(.*\n)");
  for (const char* dir : {"", "*/", "*/*/"}) {
    for (const char* name :
         {"*akefile*", "*.mk", "*.mk.in", "meson.build", "setup.py", "configure"}) {
      for (const std::string& file :
           os::Glob(JoinPath(build_dir, source_dir), absl::StrCat(dir, name))) {
        const bool is_made =
            os::Exists(file + ".in") ||
            (!source_dir.empty() && source_dir != "." && IsWithin(os::RealPath(file), build_dir));
        if (!is_made) absl::StrAppend(&text, os::ReadFile(file).value_or(""), "\n");
      }
    }
  }
  RE2::GlobalReplace(&text, "(?m)^[ \t]*#.*", "");
  return text;
}

std::string AccountOf(const Repair::Item& item, const Install& install) {
  return absl::StrCat("gets the ", item.need.is_for_headers() ? "headers" : "library", " of ",
                      Title(*install.library, install.version()), " (", item.supplied_root,
                      ") through the variables that `run` sets");
}

// Without the first argument that is `path`, or an option with that value.
Words WithoutPath(Words command, const std::string& path) {
  for (auto word = command.begin() + 1; word != command.end(); ++word) {
    if (!absl::EndsWith(*word, path)) continue;
    const bool has_option = *word == path && IsOneOf(*(word - 1), {"-I", "-isystem", "-L"});
    command.erase(has_option ? word - 1 : word, word + 1);
    break;
  }
  return command;
}

}  // namespace

SupplyChecker::SupplyChecker(const Build& build, const os::Environment& env)
    : build_(build), env_(env) {
  if (!build.is_cmake) {
    text_ = BuildFilesOf(build.path);
    return;
  }
  cache_ = ReadCMakeCache(build.cache_file(), [](absl::string_view) { return true; });
  project_ = CMakeProject(build);
  for (const CMakeCommand& command : project_.commands())
    absl::StrAppend(&text_, command.Text(), "\n");
  for (const auto& [name, value] : cache_) {
    if (absl::EndsWith(name, "_FLAGS")) absl::StrAppend(&text_, value, "\n");
  }
}

// Whether these commands reach the install by something that is there without `run`.
bool SupplyChecker::LeadsToInstall(const std::string& text, const Repair::Item& item) const {
  const std::string& root = item.supplied_root;
  // `run` makes a prefix of its own for a library that lacks the name without a version.
  if (!item.need.is_for_headers() && IsInSetup(item.supplied_path) &&
      !absl::StrContains(text, ".so."))
    return false;
  if (HasMatch(text, RE2::QuoteMeta(root) + R"([^\w.-])")) return true;
  if (!SiteOf(root).empty() && HasMatch(text, R"(Python3?_SITE|import.*nvidia)")) return true;
  const auto leads_there = [&](absl::string_view value) {
    return absl::c_any_of(AbsolutePathsIn(value, env_), [&](const std::string& path) {
      return IsWithin(os::RealPath(path), os::RealPath(root));
    });
  };
  for (const std::string& name :
       AllMatches(text, build_.is_cmake ? R"(\bENV[ {](\w+))" : R"(\b([A-Za-z]+_\w+))")) {
    if (leads_there(UsersValue(name, env_))) return true;
  }
  // An entry that the project neither finds nor takes from the environment was given by the user.
  return absl::c_any_of(AllMatches(text, R"(\$\{(\w+)\})"), [&](const std::string& name) {
    return leads_there(CacheValue(cache_, name)) &&
           !HasMatch(project_.SourcesOf(name), R"(\bENV\b|(?m)^find_)");
  });
}

// The cache entry that holds the item's path and would not without `run`; empty if there is none.
std::string SupplyChecker::EntryFromRun(const Repair::Item& item) const {
  const auto is_named = [&](const std::string& variable) {
    return LeadsToInstall(absl::StrCat("ENV ", variable), item);
  };
  for (const auto& [entry, value] : cache_) {
    const bool holds_it = value == item.supplied_path ||
                          (!item.need.is_for_headers() && Dirname(value) == item.supplied_path &&
                           LibraryOfFile(value) == item.need.library);
    const std::string sources = holds_it ? project_.SourcesOf(entry) : "";
    if (!HasMatch(sources, "(?m)^find_") || LeadsToInstall(sources, item)) continue;
    // In a find module, CMake itself looks below PACKAGE_ROOT.
    const std::string package =
        FirstMatch(project_.SettersOf(entry).back()->file, R"(/Find(\w+)\.cmake$)");
    const bool searches = !HasMatch(sources, R"(\bNO_(?:DEFAULT|PACKAGE_ROOT)_PATH\b)");
    if (!searches || package.empty() || !is_named(package + "_ROOT")) return entry;
  }
  return "";
}

// A variable that only `run` sets, and that the build files use without giving it a value.
std::string SupplyChecker::RunsVariableIn(const Repair::Item& item) const {
  const Part other_half = item.need.is_for_headers() ? Part::kBinaries : Part::kHeaders;
  for (const Variable& variable : VariablesOf(*item.need.library)) {
    const std::string& name = variable.name;
    if (variable.part != other_half && UsersValue(name, env_).empty() && !build_.is_cmake &&
        HasMatch(text_, absl::Substitute(R"(\$$[({]$0[)}]|environ\[.$0.\])", name)) &&
        !HasMatch(text_, absl::Substitute(R"(\b$0\s*[?:]*=|if\w+\s.*\b$0\b)", name)))
      return name;
  }
  return "";
}

bool SupplyChecker::FindsItItself(const Repair::Item& item) const {
  if (item.need.library == &Toolkit()) return RunsVariableIn(item) != "CUDA_HOME";
  if (!RunsVariableIn(item).empty() || !EntryFromRun(item).empty()) return false;
  // The project's search filled such an entry, or the user did.
  const bool is_in_entry = absl::c_any_of(cache_, [&](const auto& entry) {
    if (entry.second != item.supplied_path) return false;
    const std::string sources = project_.SourcesOf(entry.first);
    return HasMatch(sources, "(?m)^find_") || !HasMatch(sources, R"(\bENV\b)");
  });
  return is_in_entry || LeadsToInstall(text_, item);
}

// It is the project's own search that has to succeed, since more may depend on it than one flag.
void SupplyChecker::DescribeEntry(const std::string& entry, Repair::Item& item) const {
  const Install install = InstallAt(*item.need.library, item.supplied_root);
  const std::string file = item.need.is_for_headers() ? "" : install.binaries.file;
  item.account = AccountOf(item, install);
  item.cmake = FindForEntry(entry, file, install, env_);
  item.fix = item.cmake.empty()
                 ? absl::StrCat("give cmake: ",
                                ShellQuote(absl::StrCat("-D", entry, "=",
                                                        file.empty() ? install.headers.dir : file)))
                 : absl::StrCat("after project(), add: ", absl::StrJoin(item.cmake.finds, "\n"));
  if (!item.cmake.setting.empty())
    absl::StrAppend(&item.fix, "\n# with ", item.cmake.setting, " in the environment");
}

void SupplyChecker::Describe(Repair::Item& item, const Invocation& invocation) const {
  if (const std::string entry = EntryFromRun(item); !entry.empty())
    return DescribeEntry(entry, item);
  const Install install = InstallAt(*item.need.library, item.supplied_root);
  item.account = AccountOf(item, install);
  if (item.need.library == &Toolkit()) {
    item.fix = "in the Makefile: CUDA_HOME ?= $(abspath $(dir $(shell command -v nvcc))..)";
  } else if (build_.is_cmake && item.need.kind == Need::Kind::kSymbol) {
    // Adding the library would leave the project's own, broken path on the link.
    item.fix = absl::StrCat("take ", Basename(item.supplied_path),
                            " from find_library, and not from a variable of the environment");
  } else {
    // The project's entries have their values from `run`, so no fix may use them.
    const Fix fix = PermanentFix(
        {item.need, install},
        FixSiteOf({build_.path, build_.is_cmake}, env_, TargetOf(invocation), &invocation));
    item.fix = fix.text;
    item.cmake = fix.cmake;
  }
}

std::vector<Repair::Item> SupplyChecker::NeededEntries(const std::vector<Repair>& repairs) const {
  Words used;
  Words listed;
  for (const Repair& repair : repairs) {
    for (const Repair::Item& item : repair.items) {
      Append(used, EntriesUsedBy(item.cmake, build_));
      if (!item.supplied_path.empty()) AddOnce(listed, item.supplied_path);
    }
  }
  std::vector<Repair::Item> items;
  for (const Library& library : Libraries()) {
    for (const auto& [entry, value] : cache_) {
      const bool is_file = LibraryOfFile(value) == &library;
      const std::string file = is_file ? value : JoinPath(value, library.main_header());
      if (!IsAbsolute(file) || !IsOfExportedInstall(&library, file, env_) || !os::Exists(file) ||
          absl::c_linear_search(listed, value))
        continue;
      Repair::Item item = {
          .need = {&library, is_file ? Need::Kind::kSymbol : Need::Kind::kHeader,
                   std::string(Basename(file))},
          .supplied_path = value,
          .supplied_root = ExportedPrefix(absl::StrCat(library.key, is_file ? "_lib" : ""), env_)};
      const bool is_needed = absl::c_linear_search(used, entry) ||
                             HasMatch(project_.SourcesOf(entry), R"(\bREQUIRED\b)");
      if (!is_needed || EntryFromRun(item) != entry) continue;
      DescribeEntry(entry, item);
      items.push_back(std::move(item));
    }
  }
  return items;
}

bool SupplyChecker::DependsOnRun(const Repair::Item& item, const Step& step) const {
  const Words without = WithoutPath(step.command, item.supplied_path);
  if (without == step.command) return false;
  // torch adds a path by variables of its own, whatever else setup.py reads.
  const bool is_torchs = absl::c_any_of(step.command, [](const std::string& word) {
    return absl::StartsWith(word, "-DTORCH_EXTENSION_NAME") || word == "-ltorch";
  });
  if (is_torchs && item.need.library != &Toolkit()) {
    const std::string prefix(item.need.library->prefix);
    const bool user_set_them =
        !UsersValue(prefix + "_HOME", env_).empty() || !UsersValue(prefix + "_PATH", env_).empty();
    if (user_set_them && !IsInSetup(item.supplied_path)) return false;
  } else if (FindsItItself(item)) {
    return false;
  }
  const absl::StatusOr<Invocation> invocation = ParseAndLocate(without, env_, step.directory);
  if (!invocation.ok()) return true;
  if (!invocation->links())
    return !DryRun(*invocation, {}, false, env_).value_or(os::Captured()).succeeded;
  // A shared library would link without it too, and then not load.
  const Library* library = item.need.library;
  if (library == &Toolkit()) return true;
  const bool names_file = absl::c_any_of(invocation->link_inputs, [&](const std::string& file) {
    return LibraryOfFile(file) == library;
  });
  const bool has_other_dir = absl::c_any_of(invocation->library_dirs, [&](const std::string& dir) {
    return os::Exists(absl::StrCat(JoinPath(step.directory, dir), "/lib", item.need.name, ".so"));
  });
  const bool is_wanted = item.need.kind == Need::Kind::kSymbol ||
                         absl::c_linear_search(without, "-l" + item.need.name);
  return is_wanted && !names_file && !has_other_dir;
}

}  // namespace cushim
