#include "lib/setup/meson.h"

#include <filesystem>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/build/ninja_file.h"
#include "lib/command/chain.h"
#include "lib/command/compiler_link.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/keep.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// `meson setup --wipe` empties the build directory of all but meson-private/*.ini.
constexpr absl::string_view kNativeFile = "meson-private/cushim.ini";
constexpr absl::string_view kLauncherFile = "meson-private/cushim-run.ini";

// Meson takes any command line without a subcommand for `meson setup`.
bool IsMesonSetup(const Words& command) {
  const auto is_other_job = [](const std::string& word) {
    return IsOneOf(word, {"--internal", "--version", "-v", "--help", "-h"});
  };
  if (command.size() < 2 || absl::c_any_of(command, is_other_job)) return false;
  return !IsOneOf(command[1], {"compile", "configure", "devenv", "dist", "env2mfile", "fmt",
                               "format", "help", "init", "install", "introspect", "reprotest",
                               "rewrite", "runpython", "subprojects", "test", "wrap"});
}

// The index of the first argument of a `meson setup`, whose subcommand may be left out.
size_t FirstSetupArgument(const Words& command) { return command[1] == "setup" ? 2 : 1; }

// Whether the word after this option of `meson setup` is its value.
bool TakesValue(const std::string& option) {
  if (option == "-D" || option == "-C") return true;
  if (!absl::StartsWith(option, "--") || absl::StrContains(option, "=")) return false;
  return !IsOneOf(option, {"--wipe", "--reconfigure", "--clearcache", "--strip", "--werror",
                           "--debug", "--errorlogs", "--stdsplit", "--vsenv", "--prefer-static",
                           "--fatal-meson-warnings", "--pkgconfig.relocatable", "--profile-self"});
}

// A machine file has no escapes, so a text with a quotation mark needs triple ones around it.
std::string MesonString(const std::string& text) {
  const absl::string_view quote = absl::StrContains(text, "'") ? "'''" : "'";
  return absl::StrCat(quote, text, quote);
}

struct MesonLanguage {
  const char* key;       // In a machine file.
  const char* variable;  // Names the compiler.
  const char* usual_compiler;
};

constexpr MesonLanguage kMesonLanguages[] = {
    {"c", "CC", "cc"}, {"cpp", "CXX", "c++"}, {"cuda", "CUDACXX", "nvcc"}};

// The words that run the language's compiler through `launcher`; none if Meson is left to choose.
// Meson records a compiler by the words that it was given, so it is given full paths.
Words CompilerForMeson(const MesonLanguage& language, const std::string& launcher,
                       const os::Environment& env) {
  // A value that cannot be split stands for a program that does not exist.
  Words words = SplitWords(env.Get(language.variable), Quoting::kShell).value_or(Words{"?"});
  if (words.empty()) words = {language.usual_compiler};
  const std::string link = env.FindProgram(words[0]);
  // A native file describes the build machine, so its entry would override a CC_FOR_BUILD.
  if (!IsCompilerLink(link) || env.IsSet(absl::StrCat(language.variable, "_FOR_BUILD"))) return {};
  const Words compiler = ReadCompilerLink(link, env).value_or(CompilerLink()).command;
  return Wrap({{launcher}, compiler}, {words.begin() + 1, words.end()});
}

std::string NativeFileText(const std::string& launcher, const os::Environment& env) {
  std::string text = "[binaries]\n";
  for (const MesonLanguage& language : kMesonLanguages) {
    Words words = CompilerForMeson(language, launcher, env);
    if (words.empty()) continue;
    for (std::string& word : words) word = MesonString(word);
    absl::StrAppend(&text, language.key, " = [", absl::StrJoin(words, ", "), "]\n");
  }
  return text;
}

// Writes the native file into the build directory `dir`, and beside it the launcher script that it
// names. The script's name ends in .ini so that it survives --wipe.
absl::Status WriteNativeFile(const std::string& dir, const os::Environment& env) {
  const bool is_new = os::List(dir).empty();
  const std::string launcher = JoinPath(dir, kLauncherFile);
  RETURN_IF_ERROR(os::MakeDirectories(Dirname(launcher), os::Access::kUsual));
  // Meson writes its own .gitignore only into an empty directory, and this one no longer is.
  if (is_new) RETURN_IF_ERROR(os::WriteInPlace(JoinPath(dir, ".gitignore"), "*\n"));
  ASSIGN_OR_RETURN(const std::string script,
                   os::ReadFile(JoinPath(env.Get(kSetupVariable), kLauncherLink)));
  RETURN_IF_ERROR(os::WriteAtomically(launcher, script, os::Access::kExecutable));
  return os::WriteAtomically(JoinPath(dir, kNativeFile), NativeFileText(launcher, env));
}

// The user's native files that the build was set up with. Meson forgets them once it is given any.
Words UsersNativeFiles(const std::string& dir) {
  const std::string stored = os::ReadFile(JoinPath(dir, "meson-private/cmd_line.txt")).value_or("");
  Words files = AllMatches(FirstMatch(stored, R"((?m)^native_file = (.*))"), R"('([^']+)')");
  // cushim's own file is left out, as is the native.ini that earlier versions kept with the hooks.
  std::erase_if(files, [](const std::string& file) {
    return absl::EndsWith(file, kNativeFile) || HasMatch(file, R"(/hooks/v1-\w+/native\.ini$)");
  });
  return files;
}

}  // namespace

// Meson takes up to two directories in either order, and builds in the one without a meson.build.
std::string MesonBuildDirectory(const Words& command) {
  if (!IsMesonSetup(command)) return "";
  Words dirs;
  for (size_t i = FirstSetupArgument(command); i < command.size(); ++i) {
    if (!absl::StartsWith(command[i], "-")) dirs.push_back(command[i]);
    if (TakesValue(command[i])) ++i;
  }
  // With one directory, the other is the working directory. With none, they are ".." and ".".
  if (dirs.empty()) dirs = {".."};
  dirs.emplace_back(".");
  const auto is_source = [](const std::string& dir) {
    return os::IsFile(JoinPath(dir, "meson.build"));
  };
  if (is_source(dirs[0]) == is_source(dirs[1])) return "";
  const std::string& build_dir = is_source(dirs[0]) ? dirs[1] : dirs[0];
  return Tidy(JoinPath(os::WorkingDirectory(), build_dir));
}

void AdaptMeson(Words& command, os::Environment& env) {
  const std::string dir = MesonBuildDirectory(command);
  if (dir.empty()) return;
  const bool wipes = absl::c_linear_search(command, "--wipe");
  // Meson keeps the compilers of a directory that is set up already.
  if (!wipes && os::Exists(JoinPath(dir, "meson-private/coredata.dat"))) return;
  const absl::Status written = WriteNativeFile(dir, env);
  if (!written.ok()) {
    WarnNotKept(written, env);
    return;
  }

  // cushim's native file comes first, so that the user's own machine files override it.
  Words files = {JoinPath(dir, kNativeFile)};
  const auto names_file = [](const std::string& word) {
    return absl::StartsWith(word, "--native-file");
  };
  if (wipes && absl::c_none_of(command, names_file)) Append(files, UsersNativeFiles(dir));
  for (std::string& file : files) file.insert(0, "--native-file=");
  command.insert(command.begin() + FirstSetupArgument(command), files.begin(), files.end());

  // --wipe would delete a copy of the set-up at once.
  if (wipes) return;
  const absl::StatusOr<KeptSetup> kept = KeepSetupIn(dir, /*takes_blanks=*/true, env);
  if (kept.ok()) {
    env = kept->env;
  } else {
    WarnNotKept(kept.status(), env);
  }
}

// The entry for nvcc cannot be in the native file from the start, because it would then also beat
// an nvcc that the project prefers to the one on PATH.
void KeepMesonsNvcc(const Words& command) {
  const std::string dir = MesonBuildDirectory(command);
  if (dir.empty()) return;
  const std::string file = JoinPath(dir, kNativeFile);
  const std::string text = os::ReadFile(file).value_or("");
  if (text.empty() || absl::StrContains(text, "\nnvcc = ")) return;
  const std::string link =
      FirstMatch(NinjaFileText(dir), R"(\n COMMAND = '?(/[^\n']*?/bin/nvcc)[ '])");
  const std::string nvcc = absl::StrReplaceAll(link, {{"$ ", " "}});
  if (!IsCompilerLink(nvcc)) return;
  const std::string entry = absl::StrCat("nvcc = [", MesonString(JoinPath(dir, kLauncherFile)),
                                         ", ", MesonString(RealProgram(nvcc, {})), "]\n");
  // With a newer time on this file, the first build would start by regenerating.
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(file, ignored);
  if (os::WriteAtomically(file, text + entry).ok())
    std::filesystem::last_write_time(file, written, ignored);
}

}  // namespace cushim
