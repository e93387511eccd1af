#include "tests/support/sandbox.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {

std::ostream& operator<<(std::ostream& stream, const RunResult& outcome) {
  return stream << "status " << outcome.status << "\n--- output\n"
                << outcome.out.substr(0, 6000) << "--- errors\n"
                << outcome.err.substr(0, 6000);
}

size_t Occurrences(absl::string_view text, absl::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != absl::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::string SourcePath(absl::string_view relative) { return JoinPath(CUSHIM_SOURCE_DIR, relative); }

Sandbox::Sandbox()
    : directory_(os::TemporaryDirectory::Create("/tmp", "cushim-test-").value()),
      root_(os::RealPath(directory_->path())) {
  env_ = os::Environment({"PATH=/usr/bin:/bin", "LC_ALL=C", absl::StrCat("T=", root_),
                          absl::StrCat("HOME=", Path("home")), absl::StrCat("TMPDIR=", Path("tmp")),
                          absl::StrCat("SRC=", CUSHIM_SOURCE_DIR)});
  for (const char* dir : {"home", "tmp"}) EXPECT_TRUE(os::MakeDirectories(Path(dir)).ok());
}

std::string Sandbox::Path(absl::string_view relative) const { return JoinPath(root_, relative); }

void Sandbox::Write(absl::string_view relative, absl::string_view text) const {
  absl::Status status = os::MakeDirectories(Dirname(Path(relative)));
  status.Update(os::WriteAtomically(Path(relative), text));
  EXPECT_TRUE(status.ok()) << status;
}

void Sandbox::WriteScript(absl::string_view relative, absl::string_view body) const {
  Write(relative, absl::StrCat("#!/bin/bash\n", body, "\n"));
  Passes(ShellJoin({"chmod", "+x", Path(relative)}));
}

std::string Sandbox::Read(absl::string_view relative) const {
  return os::ReadFile(Path(relative)).value_or("<no such file>");
}

RunResult Sandbox::Run(const std::string& script) const {
  const os::Captured run =
      os::Capture({"/bin/bash", "-c", R"(umask 022; /bin/bash -c "$0"; echo $? >"$1")", script,
                   Path(".status")},
                  env_, root_)
          .value();
  return {LeadingNumber(Read(".status")), run.output, run.errors};
}

RunResult Sandbox::Passes(const std::string& script) const {
  RunResult outcome = Run(absl::StrCat("set -eo pipefail\n", script));
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome;
  return outcome;
}

RunResult Sandbox::Fails(const std::string& script) const {
  RunResult outcome = Run(absl::StrCat("set -eo pipefail\n", script));
  EXPECT_NE(outcome.status, 0) << script << "\n" << outcome;
  return outcome;
}

void Sandbox::FailsWith(absl::string_view message, const std::string& script) const {
  EXPECT_THAT(Fails(script).all(), HasSubstr(std::string(message))) << script;
}

std::string Sandbox::Cudnn(absl::string_view relative, const std::string& version) const {
  Passes(ShellJoin({"env", "PATH=/usr/bin:/bin", SourcePath("integration/scripts/make-stand-in.sh"),
                    Path(relative), version}));
  return Path(relative);
}

std::string Sandbox::CudnnWheel(absl::string_view site_packages, const std::string& version) const {
  std::string wheel = Cudnn(absl::StrCat(site_packages, "/nvidia/cudnn"), version);
  Passes(absl::StrCat("cd ", ShellQuote(wheel),
                      "; touch __init__.py {include,lib}/__init__.py; cd lib; rm libcudnn.so\n",
                      "mv libcudnn.so.", version, " libcudnn.so.",
                      version.substr(0, version.find('.'))));
  return wheel;
}

void Sandbox::BuiltForCuda(const std::string& install, int major) const {
  Passes(absl::StrCat(
      "cd ", ShellQuote(install),
      "/lib\n[ -e libcudnn.so.8 ] && part=ops_infer.so.8 || part=engines_precompiled.so.9\n",
      "echo 'const char name[] = \"libcublasLt.so.", major,
      "\";' | cc -xc - -shared -o libcudnn_$part"));
}

}  // namespace cushim
