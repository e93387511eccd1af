#include "lib/diagnose/diagnostics.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "lib/os/path.h"

namespace cushim {
namespace {

// A link can report thousands of symbols, and the first few say as much.
constexpr size_t kMostNeedsOfAKind = 32;

bool IsNameChar(char c) { return IsWordChar(c) || c == '.' || c == '/' || c == '+' || c == '-'; }

// "cudnn.h:12:" and "cudnn.h(12)" are places in a header that was found.
bool IsPlace(std::string_view after) {
  return after.size() > 1 && (after[0] == ':' || after[0] == '(') && absl::ascii_isdigit(after[1]);
}

const Library* LibraryOfIdentifier(std::string_view name) {
  if (!IsIdentifier(name)) return nullptr;
  for (const Library& library : Libraries()) {
    if (library.kind != Kind::kStandalone) continue;
    if (library.HasSymbol(name) || name.starts_with(Cat(library.prefix, "_"))) return &library;
  }
  return nullptr;
}

class Collector {
 public:
  Collector(const Invocation& invocation, bool linker_spoke)
      : invocation_(invocation),
        link_failed_(invocation.links() && (linker_spoke || !invocation.preprocesses())) {}

  void Consider(std::string_view name, std::string_view after) {
    if (!link_failed_) {
      if (!IsPlace(after)) Add(LibraryOfHeader(name), Need::Kind::kHeader, name);
      // After a false __has_include, g++ 12 skips the #include and reports only unknown names.
      Add(LibraryOfIdentifier(name), Need::Kind::kUndeclared, name);
      return;
    }
    // mold leaves the "-l" out.
    const std::string_view link_name = name.starts_with("-l") ? name.substr(2) : name;
    if (Links(link_name)) Add(LibraryOfLinkName(link_name), Need::Kind::kLinkName, link_name);
    if (const Library* library = Has(name, "/") ? nullptr : LibraryOfFile(name)) {
      const std::string exact = Cat(":", name);
      Links(exact) ? Add(library, Need::Kind::kLinkName, exact)
                   : Add(library, Need::Kind::kSoname, name);
    }
    // With a parameter list, it is somebody's C++ function.
    if (IsIdentifier(name) && !after.starts_with('(')) {
      Add(LibraryOfSymbol(name), Need::Kind::kSymbol, name);
    }
  }

  Needs Take() {
    std::stable_sort(needs_.begin(), needs_.end(),
                     [](const Need& a, const Need& b) { return a.kind < b.kind; });
    return std::move(needs_);
  }

 private:
  bool Links(std::string_view name) const {
    return AnyOf(invocation_.libraries,
                 [&](const LinkedLibrary& linked) { return linked.name == name; });
  }

  void Add(const Library* library, Need::Kind kind, std::string_view name) {
    if (library == nullptr) return;
    const size_t alike = std::count_if(needs_.begin(), needs_.end(), [&](const Need& need) {
      return need.library == library && need.kind == kind;
    });
    if (alike < kMostNeedsOfAKind) AddOnce(needs_, {library, kind, std::string(name)});
  }

  const Invocation& invocation_;
  bool link_failed_;
  Needs needs_;
};

}  // namespace

Needs SuspectedNeeds(std::string_view diagnostics, const Invocation& invocation) {
  const std::string plain = WithoutEscapes(diagnostics);
  static const re2::LazyRE2 kLinker = {R"(collect2|linker command|\b(?:ld(?:\.\w+)?|mold) ?:)",
                                       RE2::Latin1};
  Collector collector(invocation, RE2::PartialMatch(plain, *kLinker));
  for (std::string_view rest = plain; !rest.empty();) {
    const size_t size = std::find_if_not(rest.begin(), rest.end(), IsNameChar) - rest.begin();
    std::string_view name = rest.substr(0, size);
    rest.remove_prefix(std::max<size_t>(size, 1));
    while (name.ends_with('.')) name.remove_suffix(1);
    if (name.size() > 3) collector.Consider(name, rest);
  }
  return collector.Take();
}

std::string KnownCause(std::string_view diagnostics, const Invocation& invocation) {
  Words search_paths = invocation.library_dirs;
  for (const SearchDir& dir : invocation.include_dirs) {
    search_paths.push_back(dir.path);
    if (dir.via == Via::kSystem && os::Tidy(dir.path) == "/usr/include" &&
        (Has(diagnostics, "stdlib.h") || Has(diagnostics, "math.h"))) {
      return "-isystem /usr/include breaks the #include_next of the C++ library; remove it";
    }
  }
  for (const std::string& path : search_paths) {
    if (path.starts_with('~')) {
      return Cat("the search path ", path,
                 " starts with a ~ that nothing expands; write it in full");
    }
  }
  return "";
}

std::string WithoutEscapes(std::string_view text) {
  std::string plain(text);
  if (!Has(text, "\x1b")) return plain;
  static const re2::LazyRE2 kEscape = {
      R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B))", RE2::Latin1};
  RE2::GlobalReplace(&plain, *kEscape, "");
  return plain;
}

}  // namespace cushim
