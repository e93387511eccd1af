#include "lib/repair/diagnostics.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A link can report thousands of symbols, and the first few of each library are enough.
constexpr size_t kMostNeedsOfAKind = 32;

// Matches a message of a linker, as in "/usr/bin/ld.gold: ...", or of the compiler that ran one. A
// translation may have a no-break space before the colon, or a full-width colon.
const re2::LazyRE2 kLinker = {
    R"(collect2|linker command|\b(?:l?ld(?:\.\w+)?(?:-\d+)?|mold)(?: |\xC2\xA0)?(?::|\xEF\xBC\x9A))",
    RE2::Latin1};

// A name that no row of the table claims may still be somewhere in the toolkit.
const Library* OrRestOfToolkit(const Library* library) {
  return library != nullptr ? library : &RestOfToolkit();
}

// The standalone library that has such a function, type or macro; null if there is none.
const Library* LibraryOfIdentifier(absl::string_view name) {
  if (!IsIdentifier(name)) return nullptr;
  for (const Library& library : StandaloneLibraries()) {
    if (library.HasSymbol(name) || absl::StartsWith(name, absl::StrCat(library.prefix, "_"))) {
      return &library;
    }
  }
  return nullptr;
}

// Calls `take` with the first group of each match.
template <typename Take>
void ForEachMatch(absl::string_view text, const re2::LazyRE2& pattern, Take take) {
  re2::StringPiece rest(text.data(), text.size());
  std::string name;
  while (RE2::FindAndConsume(&rest, *pattern, &name)) take(name);
}

// Removes the lines of the user's source that a compiler quotes, so that their names are not taken
// for needs. gcc puts them behind a margin, and the others above a line of carets.
std::string WithoutQuotedSource(absl::string_view text) {
  static const re2::LazyRE2 kQuoted = {R"((?m)^(?: +\d* \| .*|.*\n[ \t~]*\^[ ~^]*)$)", RE2::Latin1};

  std::string rest(text);
  RE2::GlobalReplace(&rest, *kQuoted, "");
  return rest;
}

// Whether the linker speaks in this line, and may be saying that it cannot find a library.
bool MayReportMissingLibrary(absl::string_view line) {
  if (!RE2::PartialMatch({line.data(), line.size()}, *kLinker)) return false;
  // Other lines name libraries too: "skipping incompatible FILE when searching for -lcudnn", a
  // warning that two versions may conflict, and the linker's whole command under -v.
  return !absl::StrContains(line, "when searching for") &&
         !absl::StrContains(line, "may conflict") && !absl::StrContains(line, " -plugin ");
}

// The libraries that a line says cannot be found: an -l name, or the soname in "libcudnn.so.9,
// needed by libfoo.so, not found".
Needs MissingLibrariesIn(absl::string_view line) {
  // mold leaves the "-l" out.
  static const re2::LazyRE2 kLinkName = {R"((?:\s-l|library not found: )(:?[\w.+-]+))",
                                         RE2::Latin1};
  static const re2::LazyRE2 kSoname = {R"((?:: |: warning: )(lib[\w+-]+\.so[.\d]*),)", RE2::Latin1};
  if (!MayReportMissingLibrary(line)) return {};
  Needs needs;
  ForEachMatch(line, kLinkName, [&](const std::string& name) {
    needs.push_back({OrRestOfToolkit(LibraryOfLinkOption(name)), Need::Kind::kLinkName, name});
  });
  ForEachMatch(line, kSoname, [&](const std::string& name) {
    needs.push_back({OrRestOfToolkit(LibraryOfFile(name)), Need::Kind::kSoname, name});
  });
  return needs;
}

// The symbols that a line reports as undefined, if they may be NVIDIA's. `translated` is whether
// the line may be in another language than English.
Needs UndefinedSymbolsIn(absl::string_view line, bool translated) {
  // A versioned symbol also names its library: cudnnCreate@libcudnn.so.8.
  static const re2::LazyRE2 kVersioned = {R"(\w@@?(lib[\w+-]+\.so[.\d]*))", RE2::Latin1};
  // A name with a parameter list is somebody's C++ function, and does not match.
  static const re2::LazyRE2 kUndefined = {
      R"(undefined (?:reference to(?: symbol)?|symbol:) (?:\S+: )?\W?(\w+)(?:[^\w(<:]|$))",
      RE2::Latin1};
  static const re2::LazyRE2 kQuoted = {R"((?:[`'"\x80-\xFF] ?)(\w+)(?:[^\w(<:]|$))", RE2::Latin1};

  // In a translated message any quoted name may be the symbol, unless the line ends in a colon and
  // so names the calling function. Only bfd and gold translate; the others still say "undefined".
  const bool takes_any_quoted_name =
      translated && !absl::EndsWith(line, ":") && !absl::StrContains(line, "undefined ");
  const re2::LazyRE2& pattern = takes_any_quoted_name ? kQuoted : kUndefined;
  Needs needs;
  ForEachMatch(line, pattern, [&](const std::string& name) {
    // A device link defines these symbols, and no library does.
    if (absl::StartsWith(name, "__cudaRegisterLinkedBinary")) return;
    const Library* library = LibraryOfSymbol(name);
    // Reading the symbols of a whole toolkit is worth it only for a name in NVIDIA's style.
    if (library != nullptr || StartsLikeNvidiaName(name)) {
      needs.push_back({OrRestOfToolkit(library), Need::Kind::kSymbol, name});
    }
    ForEachMatch(line, kVersioned, [&](const std::string& file) {
      needs.push_back({OrRestOfToolkit(LibraryOfFile(file)), Need::Kind::kSoname, file});
    });
  });
  return needs;
}

class NeedCollector {
 public:
  explicit NeedCollector(const Invocation& invocation) : invocation_(invocation) {}

  // Collects the headers that a compiler cannot find, and each identifier of a standalone library
  // that it mentions.
  void ReadCompiler(absl::string_view text) {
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
        Add(OrRestOfToolkit(LibraryOfHeader(name)), Need::Kind::kHeader, name);
      });
    }
    ReadFailedTests(text);
    ForEachMatch(text, kWord, [&](const std::string& name) {
      Add(LibraryOfIdentifier(name), Need::Kind::kUndeclared, name);
    });
  }

  // Collects the libraries and symbols that one line of a link's output reports as missing.
  void ReadLinker(absl::string_view given, bool translated) {
    // The line is known to be from a link, so a linker of an unknown name is read as "ld".
    static const re2::LazyRE2 kSpeaker = {R"(^\S+: )", RE2::Latin1};
    std::string line(given);
    if (!RE2::PartialMatch(line, *kLinker)) RE2::Replace(&line, *kSpeaker, "ld: \\0");
    Needs needs = MissingLibrariesIn(line);
    Append(needs, UndefinedSymbolsIn(line, translated));
    for (const Need& need : needs) {
      if (need.kind == Need::Kind::kLinkName && !Links(need.name)) continue;
      Add(need.library, need.kind, need.name);
    }
  }

  Needs Take() {
    absl::c_stable_sort(needs_, [](const Need& a, const Need& b) { return a.kind < b.kind; });
    return std::move(needs_);
  }

 private:
  // A file that tests for a header with __has_include, as Meson's checks do, reports it missing in
  // an #error of its own. So a header that any message names is a need if the file of that message
  // has such a test for it.
  void ReadFailedTests(absl::string_view text) {
    static const re2::LazyRE2 kMessage = {R"((?m)^([^:\n]+):\d+:.*[ '"<]([\w./+-]+\.h)\b)",
                                          RE2::Latin1};
    re2::StringPiece rest(text.data(), text.size());
    std::string file;
    std::string name;
    while (RE2::FindAndConsume(&rest, *kMessage, &file, &name)) {
      const Library* library = LibraryOfHeader(name);
      if (library == nullptr) continue;
      const RE2 test(absl::StrCat(R"(__has_include\s*\(\s*[<"])", RE2::QuoteMeta(name)),
                     RE2::Latin1);
      const std::string source = os::ReadFile(JoinPath(invocation_.directory, file)).value_or("");
      if (RE2::PartialMatch(source, test)) Add(library, Need::Kind::kHeader, name);
    }
  }

  // Whether the link asks for -l`name`.
  bool Links(absl::string_view name) const {
    // nvcc links the runtime unasked, and the nvcc in NVIDIA's wheel looks for it in the wrong
    // place.
    if (invocation_.is_nvcc() && Toolkit().HasLinkName(name)) return true;
    return absl::c_any_of(invocation_.libraries,
                          [&](const LinkedLibrary& linked) { return linked.name == name; });
  }

  void Add(const Library* library, Need::Kind kind, absl::string_view name) {
    if (library == nullptr) return;
    const size_t alike = absl::c_count_if(
        needs_, [&](const Need& need) { return need.library == library && need.kind == kind; });
    if (alike < kMostNeedsOfAKind) AddOnce(needs_, {library, kind, std::string(name)});
  }

  const Invocation& invocation_;
  Needs needs_;
};

// Whether the tools' messages may be in another language than English. As in gettext, the first
// locale variable that is set decides, and LANGUAGE overrules it unless the locale is "C".
bool MayTranslate(const os::Environment& env) {
  for (const absl::string_view variable : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    const absl::string_view locale = env.Get(variable);
    if (locale.empty()) continue;
    if (locale == "C" || locale == "POSIX") return false;
    absl::string_view language = env.Get("LANGUAGE");
    if (language.empty()) language = locale;
    return !absl::StartsWith(language, "en") && !absl::StartsWith(language, "C.");
  }
  return false;
}

}  // namespace

Needs SuspectedNeeds(absl::string_view diagnostics, const Invocation& invocation,
                     const os::Environment& env) {
  // AMD's libraries borrow the names of NVIDIA's.
  if (invocation.is_hip) return {};
  const std::string plain = WithoutQuotedSource(WithoutEscapes(diagnostics));
  NeedCollector collector(invocation);
  const bool is_from_linker =
      invocation.links() && (!invocation.preprocesses() || RE2::PartialMatch(plain, *kLinker));
  if (is_from_linker) {
    const bool translated = MayTranslate(env);
    for (const absl::string_view line : absl::StrSplit(plain, '\n', absl::SkipEmpty())) {
      collector.ReadLinker(absl::StripAsciiWhitespace(line), translated);
    }
  } else {
    collector.ReadCompiler(plain);
  }
  return collector.Take();
}

std::string WithoutEscapes(absl::string_view text) {
  std::string plain(text);
  if (!absl::StrContains(text, "\x1b")) return plain;
  static const re2::LazyRE2 kEscape = {
      R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B))", RE2::Latin1};
  RE2::GlobalReplace(&plain, *kEscape, "");
  return plain;
}

}  // namespace cushim
