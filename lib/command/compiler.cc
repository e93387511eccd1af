#include "lib/command/compiler.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/command/compiler_link.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kC[] = {"gcc", "cc", "clang"};
constexpr absl::string_view kCxx[] = {"g++", "c++", "clang++"};
constexpr absl::string_view kMpiC[] = {"mpicc", "mpigcc"};
constexpr absl::string_view kMpiCxx[] = {"mpicxx", "mpic++", "mpiCC", "mpigxx"};

// "g++-12", "clang-14.0", "mpicxx.openmpi" and "g++-posix" are all variants of a plain name.
absl::string_view WithoutVariant(absl::string_view name) {
  if (absl::StartsWith(name, "mpi")) return name.substr(0, name.find_first_of(".-"));
  if (absl::EndsWith(name, "-posix")) name.remove_suffix(6);
  return name.substr(0, name.find_last_not_of("0123456789.-") + 1);
}

// The cache that a compiler's file runs; empty if it runs none. `target` is where the file's
// symlinks lead, and `script` is the start of its text, or empty if it is no script.
std::string CacheBehind(const std::string& target, absl::string_view script) {
  if (absl::StrContains(script, "sccache")) return "sccache";
  if (absl::StrContains(script, "ccache")) return "ccache";
  if (absl::EndsWith(Basename(target), "ccache")) return target;
  return "";
}

}  // namespace

std::optional<Compiler> IdentifyCompiler(absl::string_view word) {
  const absl::string_view plain = WithoutVariant(Basename(word));
  // The name may have a target in front, as in aarch64-linux-gnu-g++.
  const size_t dash = plain.rfind('-');
  const absl::string_view name = plain.substr(dash + 1);
  Compiler compiler;
  compiler.word = std::string(word);
  compiler.is_mpi = absl::c_linear_search(kMpiC, name) || absl::c_linear_search(kMpiCxx, name);
  compiler.is_cxx =
      name == "nvcc" || absl::c_linear_search(kCxx, name) || absl::c_linear_search(kMpiCxx, name);
  const bool is_known = compiler.is_cxx || compiler.is_mpi || absl::c_linear_search(kC, name);
  if (!is_known) return std::nullopt;
  if (name == "nvcc") compiler.dialect = Dialect::kNvcc;
  if (dash != absl::string_view::npos) compiler.triplet = std::string(plain.substr(0, dash));
  return compiler;
}

void Locate(Compiler& compiler, const os::Environment& env, const std::string& directory) {
  std::string name = compiler.word;
  if (absl::StrContains(name, "/")) name = JoinPath(directory, name);
  compiler.file = RealProgram(env.FindProgram(name), env);
}

const Compiler::Traits& Compiler::traits() const {
  if (known_traits) return *known_traits;
  const std::string head = os::ReadHead(file, 2048);
  const std::string target = os::FollowLinks(file);
  const bool is_script = absl::StartsWith(head, "#!");
  absl::string_view script;
  if (is_script) script = head;
  const bool hides_sysroot = absl::StartsWith(target, "/nix/store/") ||
                             absl::StrContains(script, "sysroot") ||
                             absl::StrContains(script, "nostdinc");
  return known_traits.emplace(Traits{.is_script = is_script,
                                     .cache = CacheBehind(target, script),
                                     .hides_sysroot = hides_sysroot});
}

}  // namespace cushim
