#include "lib/cache/key.h"

#include <algorithm>
#include <string_view>

#include "lib/command/options.h"
#include "lib/command/search_order.h"
#include "lib/locate/contents.h"
#include "lib/locate/install.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/state/alias.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Besides NVCC_*, nvcc.profile takes these from the environment.
constexpr std::string_view kProfileVariables[] = {"INCLUDES",    "SYSTEM_INCLUDES", "CUDAFE_FLAGS",
                                                  "PTXAS_FLAGS", "OCG_FLAGS",       "NVVM_FLAGS",
                                                  "CICC_FLAGS"};

// A wrapper script's own text says nothing of the compiler behind it, but its version does.
std::string Identity(const std::string& compiler, const os::Environment& env) {
  const std::string file = RealProgram(env.FindProgram(compiler), env);
  if (file.empty()) return "absent";
  const bool is_script = os::ReadHead(file, 2) == "#!";
  return Cat(os::OutputOf({file, "--version"}, env), is_script ? os::DigestOfFile(file) : "");
}

bool HasDebugInfo(const Invocation& invocation) {
  const auto for_host = [](const std::string& option) {
    return RoleOf(GnuOptions(), option) == Role::kDebugInfo && option != "-g0" &&
           !option.starts_with("-gen");
  };
  return AnyOf(invocation.host_options, for_host) ||
         AnyOf(invocation.arguments,
               [](const Argument& argument) { return argument.role == Role::kDebugInfo; });
}

// "native" stands for whatever processor or GPU this machine has.
void AddNativeTargets(const Invocation& invocation, const std::string& host,
                      const os::Environment& env, Words& parts) {
  Words options = invocation.host_options;
  for (const Argument& argument : invocation.arguments) {
    if (argument.role == Role::kOther && !argument.is_input)
      options.push_back(JoinWords(argument.words, "="));
  }
  Append(options, SplitWords(Cat(env.Get("NVCC_PREPEND_FLAGS"), " ", env.Get("NVCC_APPEND_FLAGS")),
                             Quoting::kNvccFile)
                      .value_or(Words()));
  for (const std::string& option : options) {
    if (!option.ends_with("=native")) continue;
    const std::string query =
        JoinPath(ToolkitRootOf(invocation.compiler.file), "bin/__nvcc_device_query");
    parts.push_back(os::OutputOf(option.starts_with("-m")
                                     ? Words{host, option, "-E", "-dM", "-xc", "/dev/null"}
                                     : Words{query},
                                 env));
  }
}

void AddNvcc(const Invocation& invocation, const CcacheConfig& config, const os::Environment& env,
             Words& parts) {
  // Entries that were made without this text may be wrong, and must not be found.
  parts.emplace_back("nvcc 1");
  Words variables;
  for (const std::string_view entry : env.entries()) {
    if (entry.starts_with("NVCC_") ||
        Contains(kProfileVariables, entry.substr(0, entry.find('=')))) {
      variables.emplace_back(entry);
    }
  }
  std::sort(variables.begin(), variables.end());
  Append(parts, variables);
  // Outside depend mode, some versions of ccache leave these out.
  Append(parts, invocation.host_options);
  // The arguments show what the command's own options files hold, but not those named by a
  // variable or handed on to the host compiler.
  const bool hides_files =
      !variables.empty() ||
      AnyOf(invocation.host_options, [](const std::string& word) { return word.starts_with('@'); });
  if (hides_files) parts.push_back(invocation.response_digest);

  const std::string host = HostCompilerOf(invocation, env);
  parts.push_back(Identity(host, env));
  if (invocation.compiler.traits().is_script)
    parts.push_back(Identity(invocation.compiler.file, env));
  AddNativeTargets(invocation, host, env, parts);
  // ccache does this for -g alone.
  if (HasDebugInfo(invocation) && config.Get("hash_dir") == "true")
    parts.push_back(invocation.directory);
}

void AddMpi(const Invocation& invocation, const os::Environment& env, Words& parts) {
  Words question = {invocation.compiler.file, "-show"};
  for (const std::string& word : invocation.command) {
    if (word.starts_with("-cc=") || word.starts_with("-cxx=")) question.push_back(word);
  }
  const std::string command = os::OutputOf(question, env);
  Append(parts, {command, Identity(command.substr(0, command.find(' ')), env)});
}

// Under -MMD, or with sloppiness = system_headers, ccache does not look at these headers.
void AddInstall(const Install& install, Words& parts) {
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
  for (const Addition& addition : plan.additions) AddInstall(addition.install, parts);
  return ResponseFileText(parts);
}

}  // namespace cushim
