#include "lib/locate/install.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {

namespace {

constexpr int kOldestVariantCudaMajor = 10;

// Debian's packages keep each variant in a directory such as libcutensor/12 or nvshmem_12.
bool IsNamedForCudaMajor(const std::string& dir) {
  const absl::string_view name = Basename(dir);
  const absl::string_view last_word = name.substr(name.rfind('_') + 1);
  return LeadingNumber(last_word) >= kOldestVariantCudaMajor;
}

}  // namespace

std::string Binaries::dir() const {
  if (!found()) return "";
  return Dirname(file);
}

// A toolkit is never mixed, since its parts give their files and their headers unrelated numbers.
bool Install::is_mixed() const {
  return library->is_standalone() && !VersionsAgree(headers.version, binaries.version);
}

bool Install::is_variant() const {
  return IsNamedForCudaMajor(headers.dir) || IsNamedForCudaMajor(binaries.dir());
}

InstallHalf Install::HalfOf(Half half) const {
  if (half == Half::kHeaders) return {headers.dir, version(), origin};
  return {binaries.dir(), binaries.version, binaries_origin};
}

void Install::SetOrigin(const Origin& both) {
  origin = both;
  binaries_origin = both;
}

std::string Install::PathOf(absl::string_view header) const {
  if (!headers.found()) return "";
  for (const std::string& name : {WithSuffix(header, headers.suffix), std::string(header)}) {
    std::string path = JoinPath(headers.dir, name);
    if (os::IsFile(path)) return path;
  }
  return "";
}

std::string Install::Fingerprint() const {
  std::string version_stamp;
  if (headers.found()) {
    const std::string name = WithSuffix(FirstName(library->version_headers), headers.suffix);
    version_stamp = os::Stamp(JoinPath(headers.dir, name));
  }
  return Digest({headers.dir, binaries.file, os::Stamp(headers.seen_at), version_stamp,
                 os::Stamp(binaries.seen_at)});
}

std::string Title(const Library& library, absl::string_view version) {
  if (version.empty()) return std::string(library.name);
  return absl::StrCat(library.name, " ", version);
}

std::string TitleAndPlace(const Install& install) {
  return absl::StrCat(Title(*install.library, install.version()), " in ", install.place());
}

std::string Describe(const Install& install) {
  return absl::StrCat(TitleAndPlace(install), " (from ", install.origin.Text(), ")");
}

bool Interchangeable(const Headers& a, const Headers& b) {
  if (a.version != b.version) return false;
  if (a.dir == b.dir) return true;
  return !a.version.empty() && a.missing == b.missing;
}

bool Interchangeable(const Binaries& a, const Binaries& b) {
  if (!VersionsAgree(a.version, b.version)) return false;
  if (a.dir() == b.dir()) return true;
  const bool same_cuda = a.cuda_major == 0 || b.cuda_major == 0 || a.cuda_major == b.cuda_major;
  // Two files that are named only for their major, such as libcudnn.so.9, may be different
  // releases.
  const bool both_have_minor =
      absl::StrContains(a.version, ".") && absl::StrContains(b.version, ".");
  return both_have_minor && same_cuda;
}

bool Interchangeable(const Install& a, const Install& b) {
  const bool both_have_headers = a.headers.found() && b.headers.found();
  const bool both_have_binaries = a.binaries.found() && b.binaries.found();
  if (!both_have_headers && !both_have_binaries) return VersionsAgree(a.version(), b.version());
  if (both_have_headers && !Interchangeable(a.headers, b.headers)) return false;
  return !both_have_binaries || Interchangeable(a.binaries, b.binaries);
}

std::string WithSuffix(absl::string_view header, absl::string_view suffix) {
  const absl::string_view extension = Extension(header);
  return absl::StrCat(header.substr(0, header.size() - extension.size()), suffix, extension);
}

absl::string_view SuffixOf(absl::string_view header) {
  const size_t at = header.rfind("_v");
  if (at == absl::string_view::npos || LeadingNumber(header.substr(at + 2)) == 0) return {};
  return header.substr(at, header.rfind('.') - at);
}

}  // namespace cushim
