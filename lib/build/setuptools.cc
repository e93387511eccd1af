// The BuildSystem for Python extensions that a setup.py builds.
#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/build/build_system.h"
#include "lib/build/wheel_paths.h"
#include "lib/locate/naming.h"
#include "lib/locate/python.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A Python expression that finds `path` from its package; empty if it is not in a wheel.
std::string PathByPackage(const std::string& path) {
  const std::string site = SiteOf(path);
  if (site.empty()) return "";
  std::string package;
  std::string rest;
  if (!RE2::FullMatch(path.substr(site.size()), R"(/((?:nvidia/)?\w+)(/.*))", &package, &rest))
    return "";
  // __import__('nvidia.cudnn') returns the package nvidia, so ".cudnn" has to follow it.
  const std::string module = absl::StrReplaceAll(package, {{"/", "."}});
  const absl::string_view inner = absl::ClippedSubstr(module, module.find('.'));
  return absl::StrCat("__import__('", module, "')", inner, ".__path__[0] + ", QuoteInPython(rest));
}

// A Python expression that finds `path` from one of the library's variables; empty if none will do.
std::string PathByVariable(const std::string& path, const Library& library,
                           const os::Environment& env) {
  for (const NamedValue& named : NamedByEnvironment(library.owner(), env)) {
    const std::string base = Tidy(named.value);
    if (!IsAbsolute(base) || !IsWithin(path, base)) continue;
    std::string expression = absl::StrCat("__import__('os').environ['", named.origin.name, "']");
    if (path != base) absl::StrAppend(&expression, " + ", QuoteInPython(path.substr(base.size())));
    return expression;
  }
  return "";
}

// A Python expression for `path`, which also holds on other machines if that is possible.
std::string PathInPython(const std::string& path, const Library& library,
                         const os::Environment& env) {
  std::string expression = PathByPackage(path);
  if (expression.empty()) expression = PathByVariable(path, library, env);
  if (expression.empty()) expression = QuoteInPython(path);
  return expression;
}

// The run paths that lead the extension to `dir`. One from $ORIGIN holds wherever the extension is
// installed, so if there is such a path the absolute ones are left out.
Words RunPathsOfExtension(const std::string& dir, const FixSite& site) {
  if (site.invocation == nullptr) return {dir};
  Words paths = RunPathsTo(dir, *site.invocation, site.env);
  if (!absl::c_all_of(paths, IsAbsolute)) std::erase_if(paths, IsAbsolute);
  return paths;
}

class Setuptools : public BuildSystem {
 public:
  std::string Phrase(const Change& change, const Build&) const override {
    if (!change.setuptools.empty()) return change.setuptools;
    return absl::StrCat("in setup.py's extra_compile_args, ", change.flags);
  }

  Fix HeaderFix(const Install& install, const FixSite& site) const override {
    return {absl::StrCat("in the extension in setup.py: include_dirs=[",
                         PathInPython(install.headers.dir, *install.library, site.env), "]")};
  }

  Fix LinkFix(const LinkChange& change, const FixSite& site) const override {
    Words words = change.WordsFor(site);
    if (change.needs_run_path()) {
      for (const std::string& path : RunPathsOfExtension(change.install.binaries.dir(), site))
        Append(words, RunPathWords(path));
    }
    for (std::string& word : words) word = PathInPython(word, *change.install.library, site.env);
    return {absl::StrCat(change.DropNamesAnd(),
                         "add to the extension in setup.py: extra_link_args=[",
                         absl::StrJoin(words, ", "), "]")};
  }

  std::string HowToCoverNvcc() const override {
    return "install ninja, and build without use_ninja=False";
  }
};

}  // namespace

const BuildSystem& SetuptoolsSystem() {
  static const Setuptools setuptools;
  return setuptools;
}

}  // namespace cushim
