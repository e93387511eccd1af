// Causes where the code does not fit the version of a library. Each goes by whose name the error
// mentions, whatever its wording.

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/version.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Names that a version took away, for a machine that has no older headers to show them.
struct RetiredNames {
  const char* pattern;
  const char* removed_in;
};

constexpr RetiredNames kRetiredNames[] = {
    {R"(CUDNN_CONVOLUTION_\w+_(?:PREFER_FASTEST|NO_WORKSPACE|SPECIFY_WORKSPACE_LIMIT)|cudnnGetConvolution\w+Algorithm|cudnnConvolution\w+Preference_t|cudnnSetRNNDescriptor(?:_v5)?)",
     "8"},
    {R"(cudnnRNN(?:Forward(?:Inference|Training)|Backward(?:Data|Weights))(?:Ex)?|cudnnSetRNNDescriptor_v6|cudnnGetRNN(?:Workspace|TrainingReserve|Params)Size|cudnnGetRNNLinLayer\w+|cudnn\w*PersistentRNNPlan\w*)",
     "9"},
    {R"(cusparse[SDCZX](?:csrmm2?|csrmv|csrgemm|csrgeam|csr2csc|csrsv_\w+|hyb\w+))", "11"},
    {R"(cusparse[SDCZX](?:csr2dense|dense2csr|csrs[mv]2_\w+|csrgemm2\w*|gthr|gemmi)|csrs[mv]2Info_t)",
     "12"},
    {R"(cuda(?:BindTexture\w*|UnbindTexture|BindSurfaceToArray))", "12"},
    {R"(cudaThread(?:Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig))", "13"},
};

// The version that removed the name; null if it is not known to be retired.
const char* VersionThatRemoved(const std::string& name) {
  for (const RetiredNames& row : kRetiredNames) {
    if (RE2::FullMatch(name, row.pattern)) return row.removed_in;
  }
  return nullptr;
}

// The library whose prefix the name has; null if there is none.
const Library* LibraryOfName(const std::string& name) {
  if (const Library* library = LibraryOfSymbol(name)) return library;
  if (HasMatch(name, "^(?:cu[A-Z]|CU_|CU[a-z]|__nv_)")) return &Toolkit();
  return LibraryByKey(absl::AsciiStrToLower(name.substr(0, name.find('_'))));
}

// The declaration of the function `name`, or just the name if it is something else; empty if the
// headers lack it.
std::string DeclarationOf(const std::string& name, const Install& install, Machine& machine) {
  const std::string& text = machine.HeaderText(install);
  if (!absl::StrContains(text, name)) return "";
  std::string declaration =
      FirstMatch(text, absl::StrCat(R"(\b()", name, R"(\s*\([^;{)]*\))\s*[;{])"));
  RE2::GlobalReplace(&declaration, R"(\s+)", " ");
  if (!declaration.empty()) return declaration;
  return FirstMatch(text, absl::StrCat(R"(\b()", name, R"()\b)"));
}

// A name that the compiler does not find.
struct UndeclaredName {
  const Library& library;
  std::string owner;  // The type or namespace in which the code looks for the name, if any.
  std::string name;

  std::string Qualified() const {
    if (owner.empty()) return name;
    return absl::StrCat(owner, "::", name);
  }
};

bool Declares(const Install& install, const UndeclaredName& wanted, Machine& machine) {
  // Another type may have a member of the same name, so the owner's definition decides if it shows.
  if (!wanted.owner.empty()) {
    const std::string members =
        FirstMatch(machine.HeaderText(install),
                   absl::StrCat(R"(\bstruct\s[\w\s]*\b)", wanted.owner, R"(\s*\{([^{}]*)\})"));
    if (!members.empty()) return HasMatch(members, absl::StrCat(R"(\b)", wanted.name, R"(\b)"));
  }
  return !DeclarationOf(wanted.name, install, machine).empty();
}

// "cudnnSetRNNDescriptor" for "cudnnSetRNNDescriptor_v8".
std::string WithoutVersionSuffix(const std::string& name) {
  return FirstMatch(name, R"(^(\w+?)(?:_v\d+)?$)");
}

// Guesses whether a name that no header in sight declares is from another version of the library,
// and not a typing mistake or the user's own. It is if it differs from a declared name only by a
// suffix such as _v8, or belongs to a family of declared names.
bool IsOfAnotherVersion(const std::string& name, const Install& used, DiagnosisContext& context) {
  constexpr size_t kSharedStart = 4;  // Only names that start with the same letters are compared.
  Words declared = AllMatches(context.machine().HeaderText(used),
                              absl::StrCat(R"(\b()", name.substr(0, kSharedStart), R"(\w+))"));
  // The compiler's own suggestion is a name that the build's headers declare.
  Append(declared, AllMatches(context.message().text, R"(did you mean \W{1,3}(\w+))"));
  const std::string stem = WithoutVersionSuffix(name);
  const auto has_stem = [&](const std::string& other) {
    return WithoutVersionSuffix(other) == stem;
  };
  if (absl::c_any_of(declared, has_stem)) return true;
  // A name that is close to a declared one is a typing mistake. For the toolkit, a family proves
  // nothing, since programs often give their own helpers names that start with "cuda".
  if (used.library == &Toolkit() || !Nearest(name, declared).empty()) return false;
  // The library's prefix and two more words, such as CUDNN_DATA_FP8_, mark a family of its names. A
  // name that only extends a declared one, such as cudnnGetVersionString, is the user's own.
  const std::string family =
      FirstMatch(name, R"(^([A-Z]+(?:_[A-Z\d]+){2}_|[a-z]+(?:[A-Z][a-z]+){2})[A-Z])");
  const auto is_extended = [&](const std::string& other) {
    return other.size() >= family.size() && absl::StartsWith(name, other);
  };
  const auto is_sibling = [&](const std::string& other) { return absl::StartsWith(other, family); };
  return !family.empty() && absl::c_any_of(declared, is_sibling) &&
         absl::c_none_of(declared, is_extended);
}

Finding OfVersion(const Library& library, std::string message) {
  return {
      .id = FindingId::kMissingApi,
      .message = std::move(message),
      .fix = absl::StrCat(
          "use the ", library.name,
          " version that the project was written for, or a version of the project for this one"),
      .library = std::string(library.key),
      .stage = Stage::kCompile};
}

void Offer(const Install& other, absl::string_view verb, DiagnosisContext& context,
           Finding& finding) {
  finding.evidence.push_back(absl::StrCat(TitleAndPlace(other), " ", verb));
  finding.fix = UseInstall(other, context);
}

// Whether another install in sight declares the name, or a known version removed it.
bool IsKnownToOtherVersion(const UndeclaredName& wanted, Machine& machine) {
  const auto declares = [&](const Install& install) { return Declares(install, wanted, machine); };
  return VersionThatRemoved(wanted.name) != nullptr ||
         absl::c_any_of(machine.Installs(wanted.library), declares);
}

// Whether the headers lack the name, but have one that is spelled nearly the same.
bool IsMisspelled(const std::string& name, const Install& used, Machine& machine) {
  if (!DeclarationOf(name, used, machine).empty()) return false;
  return !Nearest(name, AllMatches(machine.HeaderText(used), R"((\w{3,}))")).empty();
}

// `title` names the library that the build uses.
Finding NotDeclaredBy(absl::string_view title, const UndeclaredName& wanted, Words evidence) {
  Finding finding =
      OfVersion(wanted.library, absl::StrCat(title, " does not declare ", wanted.Qualified()));
  finding.evidence = std::move(evidence);
  if (const char* version = VersionThatRemoved(wanted.name))
    finding.evidence.push_back(absl::StrCat("it was removed in ", Title(wanted.library, version)));
  return finding;
}

void OfferInstallThatDeclares(const UndeclaredName& wanted, DiagnosisContext& context,
                              Finding& finding) {
  const auto declares = [&](const Install& install) {
    return Declares(install, wanted, context.machine());
  };
  if (const std::optional<Install> other = context.WorkingInstall(wanted.library, declares))
    Offer(*other, "has it", context, finding);
}

// Empty unless the headers that the command uses lack the name, and it seems to be from another
// version of the library.
Diagnosis UndeclaredInCommand(const UndeclaredName& wanted, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Install used = machine.InstallInUse(wanted.library, /*via=*/nullptr);
  // If the headers declare the name, the code has not included them, which is an ordinary error.
  if (!used.headers.found() || Declares(used, wanted, machine)) return std::nullopt;
  if (!IsKnownToOtherVersion(wanted, machine) && !IsOfAnotherVersion(wanted.name, used, context))
    return std::nullopt;
  Finding finding = NotDeclaredBy(Title(wanted.library, used.version()), wanted,
                                  {absl::StrCat("in use: ", used.place())});
  OfferInstallThatDeclares(wanted, context, finding);
  return finding;
}

// Whether the log's build is known to have this machine's headers of the library.
bool LogHasSameHeaders(const Library& library, DiagnosisContext& context) {
  if (!library.is_of_toolkit() || !context.log().names_toolkit()) return false;
  const Install toolkit = context.machine().InstallInUse(Toolkit(), /*via=*/nullptr);
  return VersionsAgree(toolkit.version(), context.ToolkitVersion()) && context.nvcc().found();
}

// Whether a log's undeclared name is the library's, and not a slip or the user's own.
bool IsLibrarysName(const UndeclaredName& wanted, const Install& used, DiagnosisContext& context) {
  if (IsKnownToOtherVersion(wanted, context.machine())) return true;
  if (wanted.owner.empty()) return IsOfAnotherVersion(wanted.name, used, context);
  // A member of one of the library's types cannot be the program's own.
  return !IsMisspelled(wanted.name, used, context.machine());
}

// As UndeclaredInCommand, but the log's build may have other headers than this machine. So if those
// here declare the name, the finding gives two possible causes: a missing #include, or another
// version.
Diagnosis UndeclaredInLog(const UndeclaredName& wanted, DiagnosisContext& context) {
  const Library& library = wanted.library;
  const Install used = context.machine().InstallInUse(library, /*via=*/nullptr);
  const bool is_declared_here = Declares(used, wanted, context.machine());
  const bool has_same_headers = LogHasSameHeaders(library, context);
  // If the build's own headers declare the name, the code has not included them, which is an
  // ordinary error.
  if (is_declared_here && has_same_headers) return std::nullopt;
  if (!IsLibrarysName(wanted, used, context)) return std::nullopt;

  Words evidence;
  if (used.found() && !is_declared_here)
    evidence = {absl::StrCat("on this machine, ", TitleAndPlace(used), " lacks it too")};
  Finding finding = NotDeclaredBy(absl::StrCat("the build's ", library.name), wanted, evidence);
  if (is_declared_here) {
    finding.message = absl::StrCat(
        wanted.Qualified(), " is undeclared: either the file does not include ",
        library.main_header(), ", or the build's ", library.name, " is of another version");
    finding.evidence.push_back(
        absl::StrCat("to tell which: grep -rlw ", wanted.name, " INCLUDE_DIR"));
  }
  OfferInstallThatDeclares(wanted, context, finding);
  if (is_declared_here)
    finding.fix = absl::StrCat("include the header; if the file does, ", finding.fix);
  return finding;
}

// For a call of the library's function `name` that the compiler refuses. Offers an install in which
// the function has another number of parameters. Empty if `name` is not a function.
Diagnosis OtherSignature(const Library& library, const std::string& name,
                         DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Install used = machine.InstallInUse(library, /*via=*/nullptr);
  const std::string declared = DeclarationOf(name, used, machine);
  const auto commas = [](const std::string& declaration) {
    return absl::c_count(declaration, ',');
  };
  const std::optional<Install> other = context.WorkingInstall(library, [&](const Install& install) {
    const std::string theirs = DeclarationOf(name, install, machine);
    return absl::EndsWith(theirs, ")") && !declared.empty() && commas(theirs) != commas(declared);
  });
  const bool is_function =
      absl::EndsWith(declared, ")") ||
      (!used.headers.found() && absl::StrContains(context.message().text, name + "("));
  // The runtime's functions so seldom change that a wrong call of one is the user's, unless another
  // toolkit shows otherwise.
  if (!is_function || (library.is_of_toolkit() && !other)) return std::nullopt;

  Finding finding = OfVersion(
      library,
      absl::StrCat(
          "the code does not call ", name, " as the build's ", library.name,
          " declares it: either it was written for another version, or the call is wrong"));
  if (!declared.empty()) {
    const char* where = context.is_local() ? "" : "on this machine, ";
    finding.evidence = {absl::StrCat(where, Title(library, used.version()), " has ", declared)};
  }
  finding.fix = absl::StrCat("if the code is your own, correct the call; if not, ", finding.fix);
  if (other) Offer(*other, "declares it with other parameters", context, finding);
  return finding;
}

using UndeclaredCheck = Diagnosis (*)(const UndeclaredName& wanted, DiagnosisContext& context);

// For an error that a name is undeclared, or that a call does not fit. Tries each name in it that
// has a library's prefix, and gives the first finding. Empty for any other error.
Diagnosis ErrorAboutName(UndeclaredCheck check_undeclared, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  if (message.stage != Stage::kCompile && message.stage != Stage::kUnknown) return std::nullopt;
  const std::string said = FirstMatch(message.text, "error: (.*?)(?:; did you mean|$)");
  const bool is_undeclared = HasMatch(said,
                                      "not (?:been )?declared|is undefined|undeclared|not name a "
                                      "type|unknown type name|implicit declaration");

  const bool refuses_call = HasMatch(
      said,
      "too (?:many|few) arguments|no matching function|no instance of|incompatible with parameter");
  if (!is_undeclared && !refuses_call) return std::nullopt;
  std::string text = said;
  // nvcc names no function when it refuses a call, and shows the source instead.
  if (refuses_call && !absl::StrContains(said, "(")) text += message.quoted_source;
  for (const std::string& name : AllMatches(text, R"(([A-Za-z_]\w{4,}))")) {
    const Library* library = LibraryOfName(name);
    if (library == nullptr) continue;
    Diagnosis finding;
    if (is_undeclared) {
      finding = check_undeclared({.library = *library, .name = name}, context);
    } else {
      finding = OtherSignature(*library, name, context);
    }
    if (finding) return finding;
  }
  return std::nullopt;
}

Diagnosis NameInLog(const Match&, DiagnosisContext& context) {
  return ErrorAboutName(UndeclaredInLog, context);
}

Diagnosis NameInCommand(const Match&, DiagnosisContext& context) {
  return ErrorAboutName(UndeclaredInCommand, context);
}

// The library that has this type or namespace; null if there is none.
const Library* LibraryOfOwner(const std::string& owner) {
  if (absl::StartsWith(owner, "nvinfer1")) return LibraryOfLinkName("nvinfer");
  return LibraryOfName(owner);
}

Diagnosis MemberInCommand(const Match& match, DiagnosisContext& context) {
  const Library* library = LibraryOfOwner(match["owner"]);
  if (library == nullptr) return std::nullopt;
  return UndeclaredInCommand({*library, match["owner"], match["member"]}, context);
}

Diagnosis MemberInLog(const Match& match, DiagnosisContext& context) {
  const std::string owner = match["owner"];
  if (const Library* library = LibraryOfOwner(owner))
    return UndeclaredInLog({*library, owner, match["member"]}, context);
  // A search of the headers' text cannot tell whether CUB or Thrust declares a name. The finding
  // below is therefore a guess, which is offered for a log but not for a command.
  if (!HasMatch(owner, "^(?:cub|thrust)(?:::|$)")) return std::nullopt;
  const std::string shown = absl::StrCat(owner, "::", match["member"]);
  Finding finding = OfVersion(
      Toolkit(),
      absl::StrCat(shown, " is undeclared: either its header is not included, or this toolkit's ",
                   owner, " lacks it"));
  finding.evidence = {DescribeNvcc(context)};
  finding.fix =
      "include the header that declares it, or use the toolkit that the project was written for";
  return finding;
}

Diagnosis TextureReference(const Match&, DiagnosisContext& context) {
  if (!context.MayBeNvcc()) return std::nullopt;
  Finding finding = OfVersion(Toolkit(), "texture references were removed in CUDA 12");
  finding.evidence = {DescribeNvcc(context)};
  const Nvcc* older =
      context.OtherToolkit([](const Nvcc& nvcc) { return IsOlder(nvcc.version, "12"); });
  finding.fix = "use texture objects, or use the toolkit that the project was written for";
  if (older != nullptr) finding.fix = UseToolkit(*older, context);
  return finding;
}

Diagnosis OldTorchApi(const Match& match, DiagnosisContext& context) {
  struct Successor {
    absl::string_view in_error;
    absl::string_view old;
    absl::string_view name;
    absl::string_view header;
  };
  constexpr Successor kSuccessors[] = {
      {"AT_CHECK", "AT_CHECK", "TORCH_CHECK", "c10/util/Exception.h"},
      {"THCudaCheck", "THCudaCheck", "C10_CUDA_CHECK", "c10/cuda/CUDAException.h"},
      {"THCCeilDiv", "THCCeilDiv", "at::ceil_div", "ATen/ceil_div.h"},
      {"DeprecatedTypeProperties", "x.type()", "x.scalar_type()", ""}};
  // The rows' patterns capture only names that are in this list.
  const Successor& row = *absl::c_find_if(
      kSuccessors, [&](const Successor& each) { return each.in_error == match["name"]; });
  std::string fix = absl::StrCat("replace ", row.old, " with: ", row.name);
  if (!row.header.empty()) fix = absl::StrCat("include <", row.header, ">, and ", fix);
  return Finding{.id = FindingId::kMissingApi,
                 .message = absl::StrCat("the code is for an older PyTorch, and uses ", row.old),
                 .evidence = {DescribeTorchHere(context.machine())},
                 .fix = fix,
                 .stage = Stage::kCompile};
}

}  // namespace

Family NameCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"(\W(?P<name>AT_CHECK|THCudaCheck|THCCeilDiv)\W{1,3} (?:was not declared|is undefined))",
       OldTorchApi},
      {Scope::kInError, R"((?P<name>DeprecatedTypeProperties)\W+to\W+c10::ScalarType)",
       OldTorchApi},
      {Scope::kInError,
       R"((?P<owner>\w+(?:::\w+)*)\W{1,5} has no member (?:named )?\W{1,3}(?P<member>\w+))",
       MemberInLog, MemberInCommand},
      {Scope::kInError, R"(\btexture\W{0,3} is not a template)", TextureReference},
      {Scope::kInError,
       R"(error: .*(?:\b(?:cu|CU|nccl|NCCL|nv|NV|__nv_)\w{3}|arguments? |parameter))", NameInLog,
       NameInCommand},
  };
  return {kRows};
}

}  // namespace cushim
