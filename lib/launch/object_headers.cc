#include "lib/launch/object_headers.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/command/depfile.h"
#include "lib/os/files.h"
#include "lib/repair/dry_run.h"
#include "lib/resolve/link_objects.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Finds the headers that the command's sources include, by the cheapest means that shows them.
class SourceHeaders {
 public:
  SourceHeaders(CommandLookup& lookup, const Plan& plan, const Words& included)
      : lookup_(lookup), plan_(plan), included_(included) {}

  // The headers of `library` that went into `source`. The version is empty if none did, and the
  // result is empty if that cannot be found out.
  std::optional<HeadersUsed> Of(const Library& library, const std::string& source) {
    // A depfile may leave out system headers, and a precompiled header hides those inside it, so
    // a library that is not listed may still have been used.
    HeadersUsed listed = HeadersAmong(ListedFiles(), library);
    if (!listed.version.empty()) return listed;
    for (const Addition& addition : plan_.additions) {
      const Headers& headers = addition.install.headers;
      if (addition.install.library == &library && addition.need.kind == Need::Kind::kHeader)
        return HeadersUsed{&library, headers.version, headers.dir};
    }
    // Every CUDA source has the toolkit's headers, and is not worth preprocessing again for them.
    if (&library == &Toolkit() && lookup_.OwnToolkit().headers.found()) {
      const Headers& headers = lookup_.OwnToolkit().headers;
      return HeadersUsed{&library, headers.version, headers.dir};
    }
    Invocation invocation = lookup_.invocation();
    if (invocation.reads_stdin || !os::IsFile(JoinPath(invocation.directory, source)))
      return std::nullopt;
    invocation.sources = {source};
    const absl::StatusOr<Words> all = FilesIncluded(invocation, plan_, lookup_.resolver().env());
    if (!all.ok()) return std::nullopt;
    return HeadersAmong(*all, library);
  }

 private:
  // The included files that the cache or the depfile names; empty if neither does.
  Words ListedFiles() const {
    const Invocation& invocation = lookup_.invocation();
    const bool has_own_depfile = !invocation.depfile.empty() && invocation.sources.size() == 1;
    if (!included_.empty() || !has_own_depfile) return included_;
    const std::string depfile = JoinPath(invocation.directory, invocation.depfile);
    Words files = PrerequisitesIn(os::ReadFile(depfile).value_or(""));
    for (std::string& file : files) file = JoinPath(invocation.directory, file);
    return files;
  }

  CommandLookup& lookup_;
  const Plan& plan_;
  const Words& included_;
};

// The libraries whose headers may have gone into an object.
std::vector<const Library*> LibrariesUsedBy(const os::MappedFile& object, const Words& included) {
  std::vector<const Library*> libraries = LibrariesNamedIn(object.bytes());
  // An object may take only a constant or a type from the headers, and so name no symbol.
  for (const std::string& file : included) {
    const Library* library = LibraryOfHeader(Basename(file));
    if (library != nullptr && library->is_standalone()) AddOnce(libraries, library);
  }
  return libraries;
}

}  // namespace

void NoteObjectHeaders(CommandLookup& lookup, const Plan& plan, const Words& included,
                       OutputRecords& records) {
  const Invocation& invocation = lookup.invocation();
  // A shared library may leave its symbols for the link of a program to resolve.
  const bool links_library = invocation.links() && invocation.is_shared;
  if (invocation.mode != Mode::kCompile && !links_library) return;
  std::map<std::string, Words> sources_by_output;
  if (invocation.links()) sources_by_output.try_emplace(OutputFor(invocation, ""));
  for (const std::string& source : invocation.sources)
    sources_by_output[OutputFor(invocation, source)].push_back(source);

  SourceHeaders source_headers(lookup, plan, included);
  for (const auto& [output, sources] : sources_by_output) {
    const os::MappedFile object = os::MappedFile::Open(output).value_or(os::MappedFile());
    std::vector<HeadersUsed> uses;
    for (const Library* library : LibrariesUsedBy(object, included)) {
      // A link starts with the headers of the objects that it takes, and adds those of its sources.
      ObjectHeaders headers = lookup.CompiledWith(*library);
      for (const std::string& source : sources) {
        const std::optional<HeadersUsed> used = source_headers.Of(*library, source);
        if (used) {
          headers.Add(*used);
        } else {
          headers.unknown.push_back(source);
        }
      }
      const bool is_certain = headers.unknown.empty() && headers.known.size() <= 1;
      if (!is_certain) continue;
      // An empty version records that the object was compiled without the library's headers.
      if (headers.known.empty()) headers.known.push_back({library});
      uses.push_back(headers.known[0]);
    }
    if (!uses.empty()) records.SaveHeaders(object.bytes(), output, uses);
  }
}

}  // namespace cushim
