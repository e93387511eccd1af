#include "tests/support/sandbox.h"

#include "absl/status/status.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n--- output\n"
                << outcome.out.substr(0, 6000) << "--- errors\n"
                << outcome.err.substr(0, 6000);
}

size_t Occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::string SourcePath(std::string_view relative) { return JoinPath(CUSHIM_SOURCE_DIR, relative); }

Sandbox::Sandbox()
    : directory_(os::TemporaryDirectory::Create("/tmp", "cushim-test-").value()),
      root_(os::RealPath(directory_->path())) {
  env_ = os::Environment({"PATH=/usr/bin:/bin", "LC_ALL=C", Cat("T=", root_),
                          Cat("HOME=", Path("home")), Cat("TMPDIR=", Path("tmp")),
                          Cat("SRC=", CUSHIM_SOURCE_DIR)});
  for (const char* dir : {"home", "tmp"}) EXPECT_TRUE(os::MakeDirectories(Path(dir)).ok());
}

std::string Sandbox::Path(std::string_view relative) const { return JoinPath(root_, relative); }

void Sandbox::Write(std::string_view relative, std::string_view text) const {
  absl::Status status = os::MakeDirectories(Dirname(Path(relative)));
  status.Update(os::WriteAtomically(Path(relative), text));
  EXPECT_TRUE(status.ok()) << status;
}

void Sandbox::WriteScript(std::string_view relative, std::string_view body) const {
  Write(relative, Cat("#!/bin/bash\n", body, "\n"));
  Passes(ShellJoin({"chmod", "+x", Path(relative)}));
}

std::string Sandbox::Read(std::string_view relative) const {
  return os::ReadFile(Path(relative)).value_or("<no such file>");
}

Outcome Sandbox::Run(const std::string& script) const {
  const os::Captured run =
      os::Capture({"/bin/bash", "-c", R"(umask 022; /bin/bash -c "$0"; echo $? >"$1")", script,
                   Path(".status")},
                  env_, root_)
          .value();
  return {LeadingNumber(Read(".status")), run.output, run.errors};
}

Outcome Sandbox::Passes(const std::string& script) const {
  Outcome outcome = Run(Cat("set -eo pipefail\n", script));
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome;
  return outcome;
}

Outcome Sandbox::Fails(const std::string& script) const {
  Outcome outcome = Run(Cat("set -eo pipefail\n", script));
  EXPECT_NE(outcome.status, 0) << script << "\n" << outcome;
  return outcome;
}

std::string Sandbox::Cudnn(std::string_view relative, const std::string& version) const {
  Passes(ShellJoin({"env", "PATH=/usr/bin:/bin", SourcePath("integration/scripts/make-stand-in.sh"),
                    Path(relative), version}));
  return Path(relative);
}

std::string Sandbox::CudnnWheel(std::string_view site_packages, const std::string& version) const {
  std::string wheel = Cudnn(Cat(site_packages, "/nvidia/cudnn"), version);
  Passes(Cat("cd ", ShellQuote(wheel),
             "; touch __init__.py {include,lib}/__init__.py; cd lib; rm libcudnn.so\n",
             "mv libcudnn.so.", version, " libcudnn.so.", version.substr(0, version.find('.'))));
  return wheel;
}

void Sandbox::BuiltForCuda(const std::string& install, int major) const {
  Passes(Cat("cd ", ShellQuote(install),
             "/lib\n[ -e libcudnn.so.8 ] && part=ops_infer.so.8 || part=engines_precompiled.so.9\n",
             "echo 'const char name[] = \"libcublasLt.so.", std::to_string(major),
             "\";' | cc -xc - -shared -o libcudnn_$part"));
}

}  // namespace cushim
