#include "lib/cache/key.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/command/options.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/command/toolkit.h"
#include "lib/locate/contents.h"
#include "lib/locate/install.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/state/alias.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Besides NVCC_*, nvcc.profile takes these from the environment.
constexpr absl::string_view kProfileVariables[] = {"INCLUDES",    "SYSTEM_INCLUDES", "CUDAFE_FLAGS",
                                                   "PTXAS_FLAGS", "OCG_FLAGS",       "NVVM_FLAGS",
                                                   "CICC_FLAGS"};

// A wrapper script's own text says nothing of the compiler behind it, but its version does.
std::string Identity(const std::string& compiler, const os::Environment& env) {
  const std::string file = RealProgram(env.FindProgram(compiler), env);
  if (file.empty()) return "absent";
  const bool is_script = os::ReadHead(file, 2) == "#!";
  return absl::StrCat(os::OutputOf({file, "--version"}, env),
                      is_script ? os::DigestOfFile(file) : "");
}

bool HasDebugInfo(const Invocation& invocation) {
  const auto for_host = [](const std::string& option) {
    return RoleOf(GnuOptions(), option) == Role::kDebugInfo && option != "-g0" &&
           !absl::StartsWith(option, "-gen");
  };
  return absl::c_any_of(invocation.host_options, for_host) ||
         absl::c_any_of(invocation.arguments,
                        [](const Argument& argument) { return argument.role == Role::kDebugInfo; });
}

// "native" stands for whatever processor or GPU this machine has.
void AddNativeTargets(const Invocation& invocation, const std::string& host,
                      const os::Environment& env, Words& parts) {
  Words options = invocation.host_options;
  for (const Argument& argument : invocation.arguments) {
    if (argument.role == Role::kOther && !argument.is_input)
      options.push_back(absl::StrJoin(argument.words, "="));
  }
  Append(options,
         SplitWords(absl::StrCat(env.Get("NVCC_PREPEND_FLAGS"), " ", env.Get("NVCC_APPEND_FLAGS")),
                    Quoting::kNvccFile)
             .value_or(Words()));
  for (const std::string& option : options) {
    if (!absl::EndsWith(option, "=native")) continue;
    const std::string query =
        JoinPath(ToolkitRootOf(invocation.compiler.file, env), "bin/__nvcc_device_query");
    parts.push_back(os::OutputOf(absl::StartsWith(option, "-m")
                                     ? Words{host, option, "-E", "-dM", "-xc", "/dev/null"}
                                     : Words{query},
                                 env));
  }
}

// pip and conda upgrade these apart from nvcc. They are large, and the top of an ELF file has the
// size of each of its parts.
void AddTools(const Invocation& invocation, const os::Environment& env, Words& parts) {
  const std::string root = ToolkitRootOf(invocation.compiler.file, env);
  for (const char* tool : {"nvvm/bin/cicc", "bin/cudafe++", "bin/ptxas", "bin/fatbinary"})
    parts.push_back(Digest({os::ReadHead(JoinPath(root, tool), 4096)}));
}

// nvcc names a relocatable object that exports nothing after its own process id. The device link
// fails if the cache gives it the same one twice, so each output needs an entry of its own.
void AddRelocatableOutput(const Invocation& invocation, const CcacheConfig& config,
                          const Words& variables, Words& parts) {
  static const re2::LazyRE2 kRelocatable = {
      R"([\s=](?:-dc|--device-c|(?:-rdc|--relocatable-device-code)[= ]true)\s)", RE2::Latin1};
  Words words = variables;
  for (const Argument& argument : invocation.arguments) Append(words, argument.words);
  if (!RE2::PartialMatch(absl::StrCat(" ", absl::StrJoin(words, " "), " "), *kRelocatable)) return;
  // A path that names its target is unique in the build, and the same in other build directories.
  if (!TargetOfObject(invocation.output).empty() && !IsAbsolute(invocation.output))
    return parts.push_back(invocation.output);
  const std::string output = JoinPath(invocation.directory, invocation.output);
  parts.emplace_back(absl::StripPrefix(output, config.Get("base_dir")));
}

void AddNvcc(const Invocation& invocation, const CcacheConfig& config, const os::Environment& env,
             Words& parts) {
  // Entries that were made without this text may be wrong, and must not be found.
  parts.emplace_back("nvcc 1");
  Words variables;
  for (const absl::string_view entry : env.entries()) {
    if (absl::StartsWith(entry, "NVCC_") ||
        absl::c_linear_search(kProfileVariables, entry.substr(0, entry.find('=')))) {
      variables.emplace_back(entry);
    }
  }
  absl::c_sort(variables);
  Append(parts, variables);
  // Outside depend mode, some versions of ccache leave these out.
  Append(parts, invocation.host_options);
  // The arguments show what the command's own options files hold, but not those named by a
  // variable or handed on to the host compiler.
  const bool hides_files =
      !variables.empty() || absl::c_any_of(invocation.host_options, [](const std::string& word) {
        return absl::StartsWith(word, "@");
      });
  if (hides_files) parts.push_back(invocation.response_digest);

  const std::string host = HostCompilerOf(invocation, env);
  parts.push_back(Identity(host, env));
  if (invocation.compiler.traits().is_script)
    parts.push_back(Identity(invocation.compiler.file, env));
  AddTools(invocation, env, parts);
  AddRelocatableOutput(invocation, config, variables, parts);
  AddNativeTargets(invocation, host, env, parts);
  // ccache does this for -g alone.
  if (HasDebugInfo(invocation) && config.Get("hash_dir") == "true")
    parts.push_back(invocation.directory);
}

void AddMpi(const Invocation& invocation, const os::Environment& env, Words& parts) {
  Words question = {invocation.compiler.file, "-show"};
  for (const std::string& word : invocation.command) {
    if (absl::StartsWith(word, "-cc=") || absl::StartsWith(word, "-cxx=")) question.push_back(word);
  }
  const std::string command = os::OutputOf(question, env);
  Append(parts, {command, Identity(command.substr(0, command.find(' ')), env)});
}

// Under -MMD, or with sloppiness = system_headers, ccache does not look at these headers.
void AddInstall(const Addition& addition, Words& parts) {
  const Install& install = addition.install;
  parts.push_back(os::DigestOfFile(install.PathOf(addition.need.name)));
  parts.push_back(Title(*install.library, install.version()));
  for (const std::string& name : os::List(install.headers.dir)) {
    if (OwnsHeader(*install.library, name))
      parts.push_back(os::DigestOfFile(JoinPath(install.headers.dir, name)));
  }
}

}  // namespace

std::string KeyText(const Invocation& invocation, const Plan& plan, const CcacheConfig& config,
                    const os::Environment& env) {
  Words parts;
  if (invocation.is_nvcc()) AddNvcc(invocation, config, env, parts);
  if (invocation.compiler.is_mpi) AddMpi(invocation, env, parts);
  for (const Addition& addition : plan.additions) AddInstall(addition, parts);
  return ResponseFileText(parts);
}

}  // namespace cushim
