#include "lib/command/compiler.h"

#include <utility>

#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr std::string_view kC = "gcc cc clang";
constexpr std::string_view kCxx = "g++ c++ clang++";
constexpr std::string_view kMpiC = "mpicc mpigcc";
constexpr std::string_view kMpiCxx = "mpicxx mpic++ mpiCC mpigxx";

// "g++-12", "clang-14.0", "mpicxx.openmpi" and "g++-posix" are all variants of a plain name.
std::string_view WithoutVariant(std::string_view name) {
  if (name.starts_with("mpi")) return name.substr(0, name.find_first_of(".-"));
  if (name.ends_with("-posix")) name.remove_suffix(6);
  return name.substr(0, name.find_last_not_of("0123456789.-") + 1);
}

}  // namespace

std::optional<Compiler> IdentifyCompiler(std::string_view word) {
  const std::string_view plain = WithoutVariant(Basename(word));
  const size_t dash = plain.rfind('-');
  const std::string_view name = plain.substr(dash + 1);
  Compiler compiler;
  compiler.word = word;
  compiler.is_mpi = InList(kMpiC, name) || InList(kMpiCxx, name);
  compiler.is_cxx = name == "nvcc" || InList(kCxx, name) || InList(kMpiCxx, name);
  if (!compiler.is_cxx && !compiler.is_mpi && !InList(kC, name)) return std::nullopt;
  if (name == "nvcc") compiler.dialect = Dialect::kNvcc;
  if (dash != std::string_view::npos) compiler.triplet = plain.substr(0, dash);
  return compiler;
}

void Locate(Compiler& compiler, const os::Environment& env, const std::string& directory) {
  compiler.file =
      env.FindProgram(Has(compiler.word, "/") ? JoinPath(directory, compiler.word) : compiler.word);
}

const Compiler::Traits& Compiler::traits() const {
  if (known_traits) return *known_traits;
  const std::string head = os::ReadHead(file, 2048);
  const std::string target = os::FollowLinks(file);
  const bool script = head.starts_with("#!");
  std::string cache = Basename(target).ends_with("ccache") ? target : "";
  if (script && Has(head, "ccache")) cache = Has(head, "sccache") ? "sccache" : "ccache";
  return known_traits.emplace(
      Traits{.is_script = script,
             .cache = std::move(cache),
             .hides_sysroot = target.starts_with("/nix/store/") ||
                              (script && (Has(head, "sysroot") || Has(head, "nostdinc")))});
}

}  // namespace cushim
