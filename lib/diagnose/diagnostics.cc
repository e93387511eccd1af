#include "lib/diagnose/diagnostics.h"

#include <algorithm>
#include <utility>

#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A link can report thousands of symbols, and the first few say as much.
constexpr size_t kMostNeedsOfAKind = 32;

const re2::LazyRE2 kLinker = {
    R"(collect2|linker command|\b(?:ld(?:\.\w+)?|mold)(?: |\xC2\xA0)?(?::|\xEF\xBC\x9A))",
    RE2::Latin1};

const Library* LibraryOfIdentifier(std::string_view name) {
  if (!IsIdentifier(name)) return nullptr;
  for (const Library& library : Libraries()) {
    if (library.kind != Kind::kStandalone) continue;
    if (library.HasSymbol(name) || name.starts_with(Cat(library.prefix, "_"))) return &library;
  }
  return nullptr;
}

// Calls `take` with the first group of each match.
template <typename Take>
void ForEachMatch(std::string_view text, const re2::LazyRE2& pattern, Take take) {
  re2::StringPiece rest(text.data(), text.size());
  for (std::string name; RE2::FindAndConsume(&rest, *pattern, &name);) take(name);
}

// Compilers quote the user's source: gcc behind a margin, and the others above a line of carets.
std::string WithoutQuotedSource(std::string_view text) {
  static const re2::LazyRE2 kQuoted = {R"((?m)^(?: +\d* \| .*|.*\n[ \t~]*\^[ ~^]*)$)", RE2::Latin1};

  std::string rest(text);
  RE2::GlobalReplace(&rest, *kQuoted, "");
  return rest;
}

class Collector {
 public:
  explicit Collector(const Invocation& invocation) : invocation_(invocation) {}

  void ReadCompiler(std::string_view text) {
    // gcc says "WORDS: NAME: WORDS" in any language, with a plain, no-break or full-width colon,
    // and perhaps wrapped or in JSON. A digit after the colon would make it a place in that file.
    static const re2::LazyRE2 kGcc = {
        R"((?::(?: |\n +)+"?|\xEF\xBC\x9A)([\w./+-]+\.\w+|[\w.+-]+/[\w./+-]+)(?: |\xC2\xA0|\n +)?(?::\D|\xEF\xBC\x9A))",
        RE2::Latin1};
    static const re2::LazyRE2 kClang = {R"('([\w./+-]+)'\s+file\s+not\s+found)", RE2::Latin1};
    static const re2::LazyRE2 kEdg = {R"re(cannot open source file "([\w./+-]+)")re", RE2::Latin1};
    static const re2::LazyRE2 kWord = {R"(\b([A-Za-z]\w{4,}))", RE2::Latin1};
    for (const re2::LazyRE2* pattern : {&kGcc, &kClang, &kEdg}) {
      ForEachMatch(text, *pattern, [&](const std::string& name) {
        Add(LibraryOfHeader(name), Need::Kind::kHeader, name);
      });
    }
    ReadFailedTests(text);
    ForEachMatch(text, kWord, [&](const std::string& name) {
      Add(LibraryOfIdentifier(name), Need::Kind::kUndeclared, name);
    });
  }

  void ReadLinker(std::string_view line, bool translated) {
    // mold leaves the "-l" out.
    static const re2::LazyRE2 kLinkName = {R"((?:\s-l|library not found: )(:?[\w.+-]+))",
                                           RE2::Latin1};
    static const re2::LazyRE2 kSoname = {R"((?:: |: warning: )(lib[\w+-]+\.so[.\d]*),)",
                                         RE2::Latin1};
    static const re2::LazyRE2 kVersioned = {R"(\w@@?(lib[\w+-]+\.so[.\d]*))", RE2::Latin1};
    // With a parameter list, it is somebody's C++ function.
    static const re2::LazyRE2 kUndefined = {
        R"(undefined (?:reference to(?: symbol)?|symbol:) (?:\S+: )?\W?(\w+)(?:[^\w(<:]|$))",
        RE2::Latin1};
    static const re2::LazyRE2 kQuoted = {R"((?:[`'"\x80-\xFF] ?)(\w+)(?:[^\w(<:]|$))", RE2::Latin1};

    if (RE2::PartialMatch({line.data(), line.size()}, *kLinker) &&
        !Has(line, "when searching for") && !Has(line, "may conflict") && !Has(line, " -plugin ")) {
      ForEachMatch(line, kLinkName, [&](const std::string& name) {
        if (!Links(name)) return;
        Add(name.starts_with(':') ? LibraryOfFile(name.substr(1)) : LibraryOfLinkName(name),
            Need::Kind::kLinkName, name);
      });
      ForEachMatch(line, kSoname, [&](const std::string& name) {
        Add(LibraryOfFile(name), Need::Kind::kSoname, name);
      });
    }
    // Only bfd and gold translate. A line that ends in a colon names the calling function.
    const bool may_be_undefined = translated && !line.ends_with(':');
    ForEachMatch(line, may_be_undefined && !Has(line, "undefined ") ? kQuoted : kUndefined,
                 [&](const std::string& name) {
                   Add(LibraryOfSymbol(name), Need::Kind::kSymbol, name);
                   ForEachMatch(line, kVersioned, [&](const std::string& file) {
                     Add(LibraryOfFile(file), Need::Kind::kSoname, file);
                   });
                 });
  }

  Needs Take() {
    std::stable_sort(needs_.begin(), needs_.end(),
                     [](const Need& a, const Need& b) { return a.kind < b.kind; });
    return std::move(needs_);
  }

 private:
  // A file that tests for a header with __has_include, as Meson's checks do, reports it missing in
  // an #error of its own.
  void ReadFailedTests(std::string_view text) {
    static const re2::LazyRE2 kMessage = {R"((?m)^([^:\n]+):\d+:.*[ '"<]([\w./+-]+\.h)\b)",
                                          RE2::Latin1};
    re2::StringPiece rest(text.data(), text.size());
    for (std::string file, name; RE2::FindAndConsume(&rest, *kMessage, &file, &name);) {
      if (LibraryOfHeader(name) == nullptr) continue;
      const RE2 test(Cat(R"(__has_include\s*\(\s*[<"])", RE2::QuoteMeta(name)), RE2::Latin1);
      if (RE2::PartialMatch(os::ReadFile(JoinPath(invocation_.directory, file)).value_or(""),
                            test)) {
        Add(LibraryOfHeader(name), Need::Kind::kHeader, name);
      }
    }
  }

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
  Needs needs_;
};

bool MayTranslate(const os::Environment& env) {
  for (const std::string_view variable : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    const std::string_view locale = env.Get(variable);
    if (locale.empty()) continue;
    if (locale == "C" || locale == "POSIX") return false;
    const std::string_view language = env.Get("LANGUAGE").empty() ? locale : env.Get("LANGUAGE");
    return !language.starts_with("en") && !language.starts_with("C.");
  }
  return false;
}

}  // namespace

Needs SuspectedNeeds(std::string_view diagnostics, const Invocation& invocation,
                     const os::Environment& env) {
  if (invocation.is_hip) return {};
  const std::string plain = WithoutQuotedSource(WithoutEscapes(diagnostics));
  Collector collector(invocation);
  if (invocation.links() && (!invocation.preprocesses() || RE2::PartialMatch(plain, *kLinker))) {
    const bool translated = MayTranslate(env);
    for (const std::string_view line : Split(plain, "\n"))
      collector.ReadLinker(Trim(line), translated);
  } else {
    collector.ReadCompiler(plain);
  }
  return collector.Take();
}

std::string KnownCause(std::string_view diagnostics, const Invocation& invocation) {
  Words search_paths = invocation.library_dirs;
  for (const SearchDir& dir : invocation.include_dirs) {
    search_paths.push_back(dir.path);
    if (dir.via == Via::kSystem && Tidy(dir.path) == "/usr/include" &&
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
