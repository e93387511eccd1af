#include "lib/locate/install.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {

std::string Binaries::dir() const { return found() ? Dirname(file) : ""; }

// The parts of a toolkit number their files and their headers in ways of their own.
bool Install::is_mixed() const {
  return library->is_standalone() && !VersionsAgree(headers.version, binaries.version);
}

bool Install::is_variant() const {
  return absl::c_any_of(Words{headers.dir, binaries.dir()}, [](const std::string& dir) {
    const absl::string_view name = Basename(dir);
    return LeadingNumber(name.substr(name.rfind('_') + 1)) >= 10;
  });
}

std::string Install::PathOf(absl::string_view header) const {
  if (!headers.found()) return "";
  std::string path = JoinPath(headers.dir, WithSuffix(header, headers.suffix));
  if (!os::IsFile(path)) path = JoinPath(headers.dir, header);
  return os::IsFile(path) ? path : "";
}

std::string Install::Fingerprint() const {
  const absl::string_view first =
      std::empty(library->version_headers) ? "" : *library->version_headers.begin();
  const std::string version_header = JoinPath(headers.dir, WithSuffix(first, headers.suffix));
  return Digest({headers.dir, binaries.file, os::Stamp(headers.seen_at),
                 headers.found() ? os::Stamp(version_header) : "", os::Stamp(binaries.seen_at)});
}

std::string Title(const Library& library, absl::string_view version) {
  return absl::StrCat(library.name, version.empty() ? "" : " ", version);
}

std::string TitleAndPlace(const Install& install) {
  return absl::StrCat(Title(*install.library, install.version()), " in ", install.place());
}

std::string Describe(const Install& install) {
  return absl::StrCat(TitleAndPlace(install), " (from ", install.origin.Text(), ")");
}

bool Interchangeable(const Headers& a, const Headers& b) {
  return (a.dir == b.dir && a.version == b.version) ||
         (!a.version.empty() && a.version == b.version && a.missing == b.missing);
}

bool Interchangeable(const Binaries& a, const Binaries& b) {
  if (!VersionsAgree(a.version, b.version)) return false;
  const bool same_cuda = a.cuda_major == 0 || b.cuda_major == 0 || a.cuda_major == b.cuda_major;
  return a.dir() == b.dir() ||
         (absl::StrContains(a.version, ".") && absl::StrContains(b.version, ".") && same_cuda);
}

bool Interchangeable(const Install& a, const Install& b) {
  const bool headers = a.headers.found() && b.headers.found();
  const bool binaries = a.binaries.found() && b.binaries.found();
  if (!headers && !binaries) return VersionsAgree(a.version(), b.version());
  return (!headers || Interchangeable(a.headers, b.headers)) &&
         (!binaries || Interchangeable(a.binaries, b.binaries));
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
