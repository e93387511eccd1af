// Causes where the code does not fit the version of a library. They go by whose name the error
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
  return declaration.empty() ? FirstMatch(text, absl::StrCat(R"(\b()", name, R"()\b)"))
                             : declaration;
}

// Another type may have a member of the same name.
bool HasMember(const std::string& owner, const std::string& name, const Install& install,
               Machine& machine) {
  const std::string members =
      FirstMatch(machine.HeaderText(install),
                 absl::StrCat(R"(\bstruct\s[\w\s]*\b)", owner, R"(\s*\{([^{}]*)\})"));
  return members.empty() ? !DeclarationOf(name, install, machine).empty()
                         : HasMatch(members, absl::StrCat(R"(\b)", name, R"(\b)"));
}

// Whether a name that no header in sight declares is still the library's, and not a slip or the
// user's own.
bool IsOfAnotherVersion(const std::string& name, const Install& used, DiagnosisContext& context) {
  Words declared = AllMatches(context.machine().HeaderText(used),
                              absl::StrCat(R"(\b()", name.substr(0, 4), R"(\w+))"));
  // The compiler's own suggestion is a name that the build's headers declare.
  Append(declared, AllMatches(context.message().text, R"(did you mean \W{1,3}(\w+))"));
  const std::string stem = FirstMatch(name, R"(^(\w+?)(?:_v\d+)?$)");
  if (absl::c_any_of(declared, [&](const std::string& other) {
        return FirstMatch(other, R"(^(\w+?)(?:_v\d+)?$)") == stem;
      }))
    return true;
  // Programs name their own helpers after the runtime too freely for any likeness to count.
  if (used.library == &Toolkit() || !Nearest(name, declared).empty()) return false;
  // The library's prefix and two more words are those of a family of its names.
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

// `owner` is the type or namespace in which the code looks for the name, if any.
Diagnosis Undeclared(const Library& library, const std::string& owner, const std::string& name,
                     DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Install used = machine.InstallInUse(library, nullptr);
  const auto declares = [&](const Install& install) {
    return owner.empty() ? !DeclarationOf(name, install, machine).empty()
                         : HasMember(owner, name, install, machine);
  };
  const std::string shown = owner.empty() ? name : absl::StrCat(owner, "::", name);
  const bool is_logs = context.log() != nullptr;
  const bool is_certain = is_logs && !owner.empty();  // That it is not the program's own name.
  const bool used_has_it = declares(used);
  // The code has then not included the header, which is an ordinary error.
  const bool is_same_toolkit =
      is_logs && library.is_of_toolkit() && context.log()->names_toolkit() &&
      VersionsAgree(machine.InstallInUse(Toolkit(), nullptr).version(), context.ToolkitVersion()) &&
      context.nvcc().found();
  if (used_has_it && (!is_logs || is_same_toolkit)) return std::nullopt;
  if (!is_logs && !used.headers.found()) return std::nullopt;

  const auto* retired = absl::c_find_if(
      kRetiredNames, [&](const RetiredNames& row) { return RE2::FullMatch(name, row.pattern); });
  const bool is_retired = retired != std::end(kRetiredNames);
  const bool is_declared_here = absl::c_any_of(machine.Installs(library), declares);
  const bool is_slip = is_certain && DeclarationOf(name, used, machine).empty() &&
                       !Nearest(name, AllMatches(machine.HeaderText(used), R"((\w{3,}))")).empty();
  if (!is_declared_here && !is_retired &&
      (is_slip || (!is_certain && !IsOfAnotherVersion(name, used, context))))
    return std::nullopt;

  Finding finding =
      OfVersion(library, absl::StrCat(is_logs ? absl::StrCat("the build's ", library.name)
                                              : Title(library, used.version()),
                                      " does not declare ", shown));
  if (!is_logs) finding.evidence = {absl::StrCat("in use: ", used.place())};
  if (is_logs && used.found() && !used_has_it)
    finding.evidence = {absl::StrCat("on this machine, ", TitleAndPlace(used), " lacks it too")};
  if (is_retired)
    finding.evidence.push_back(
        absl::StrCat("it was removed in ", Title(library, retired->removed_in)));
  if (used_has_it) {
    finding.message = absl::StrCat(shown, " is undeclared: either the file does not include ",
                                   library.main_header(), ", or the build's ", library.name,
                                   " is of another version");
    finding.evidence.push_back(absl::StrCat("to tell which: grep -rlw ", name, " INCLUDE_DIR"));
  }
  if (const std::optional<Install> other = context.WorkingInstall(library, declares))
    Offer(*other, "has it", context, finding);
  if (used_has_it)
    finding.fix = absl::StrCat("include the header; if the file does, ", finding.fix);
  return finding;
}

// The headers declare the function, and the compiler refuses the way in which it is used.
Diagnosis OtherSignature(const Library& library, const std::string& name,
                         DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Install used = machine.InstallInUse(library, nullptr);
  const std::string declared = DeclarationOf(name, used, machine);
  const auto parameters = [](const std::string& declaration) {
    return absl::c_count(declaration, ',');
  };
  const std::optional<Install> other = context.WorkingInstall(library, [&](const Install& install) {
    const std::string theirs = DeclarationOf(name, install, machine);
    return absl::EndsWith(theirs, ")") && !declared.empty() &&
           parameters(theirs) != parameters(declared);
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
  if (!declared.empty())
    finding.evidence = {absl::StrCat(context.log() != nullptr ? "on this machine, " : "",
                                     Title(library, used.version()), " has ", declared)};
  finding.fix = absl::StrCat("if the code is your own, correct the call; if not, ", finding.fix);
  if (other) Offer(*other, "declares it with other parameters", context, finding);
  return finding;
}

Diagnosis ErrorAboutName(const Match&, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  if (message.stage != Stage::kCompile && message.stage != Stage::kUnknown) return std::nullopt;
  const std::string said = FirstMatch(message.text, "error: (.*?)(?:; did you mean|$)");
  const bool is_undeclared = HasMatch(said,
                                      "not (?:been )?declared|is undefined|undeclared|not name a "
                                      "type|unknown type name|implicit declaration");
  // nvcc names no function when it refuses a call, and shows the source instead.
  const bool refuses_call = HasMatch(
      said,
      "too (?:many|few) arguments|no matching function|no instance of|incompatible with parameter");
  if (!is_undeclared && !refuses_call) return std::nullopt;
  const std::string text = refuses_call && !absl::StrContains(said, "(")
                               ? absl::StrCat(said, message.quoted_source)
                               : said;
  for (const std::string& name : AllMatches(text, R"(([A-Za-z_]\w{4,}))")) {
    const Library* library = LibraryOfName(name);
    if (library == nullptr) continue;
    if (Diagnosis finding = is_undeclared ? Undeclared(*library, "", name, context)
                                          : OtherSignature(*library, name, context))
      return finding;
  }
  return std::nullopt;
}

Diagnosis NoSuchMember(const Match& match, DiagnosisContext& context) {
  const std::string owner = match["owner"];
  const std::string shown = absl::StrCat(owner, "::", match["member"]);
  const Library* library =
      absl::StartsWith(owner, "nvinfer1") ? LibraryOfLinkName("nvinfer") : LibraryOfName(owner);
  if (library != nullptr) return Undeclared(*library, owner, match["member"], context);
  // A search cannot tell whether a C++ library declares a name, so only a log gets this.
  if (context.log() == nullptr || !HasMatch(owner, "^(?:cub|thrust)(?:::|$)")) return std::nullopt;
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
  finding.fix = older != nullptr
                    ? UseToolkit(*older, context)
                    : "use texture objects, or use the toolkit that the project was written for";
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
  const Successor& row = *absl::c_find_if(
      kSuccessors, [&](const Successor& each) { return each.in_error == match["name"]; });
  return Finding{.id = FindingId::kMissingApi,
                 .message = absl::StrCat("the code is for an older PyTorch, and uses ", row.old),
                 .evidence = {DescribeTorchHere(context.machine())},
                 .fix = absl::StrCat(
                     row.header.empty() ? "" : absl::StrCat("include <", row.header, ">, and "),
                     "replace ", row.old, " with: ", row.name),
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
       NoSuchMember},
      {Scope::kInError, R"(\btexture\W{0,3} is not a template)", TextureReference},
      {Scope::kInError,
       R"(error: .*(?:\b(?:cu|CU|nccl|NCCL|nv|NV|__nv_)\w{3}|arguments? |parameter))",
       ErrorAboutName},
  };
  return {kRows};
}

}  // namespace cushim
