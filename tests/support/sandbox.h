// A test's own directory and environment, and the one builder of stand-in installs.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/os/writing.h"

namespace cushim {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct RunResult {
  int status = 0;
  std::string out;
  std::string err;

  std::string all() const { return out + err; }
};

std::ostream& operator<<(std::ostream& stream, const RunResult& outcome);

// Matches text that has each of `parts`.
template <typename... Parts>
auto HasAll(const Parts&... parts) {
  return AllOf(HasSubstr(""), HasSubstr(parts)...);
}

size_t Occurrences(absl::string_view text, absl::string_view part);

// A path in the checkout.
std::string SourcePath(absl::string_view relative);

class Sandbox : public ::testing::Test {
 protected:
  Sandbox();

  const std::string& root() const { return root_; }
  std::string Path(absl::string_view relative) const;
  void Write(absl::string_view relative, absl::string_view text) const;
  void WriteScript(absl::string_view relative, absl::string_view body) const;
  std::string Read(absl::string_view relative) const;

  // Runs a bash script in the sandbox, with only `env_` for an environment. $T is the sandbox.
  RunResult Run(const std::string& script) const;

  // The same, stopping at the first command that fails. Passes expects success, and Fails does not.
  // What a failure printed must be checked, so that it cannot be for some other reason.
  RunResult Passes(const std::string& script) const;
  [[nodiscard]] RunResult Fails(const std::string& script) const;
  void FailsWith(absl::string_view message, const std::string& script) const;

  // A stand-in for a cuDNN tarball, or for a wheel. Each returns its root.
  std::string Cudnn(absl::string_view relative, const std::string& version) const;
  std::string CudnnWheel(absl::string_view site_packages, const std::string& version) const;

  // Makes the stand-in at `install` say that it was built for a CUDA major.
  void BuiltForCuda(const std::string& install, int major) const;

  os::Environment env_;

 private:
  std::optional<os::TemporaryDirectory> directory_;
  std::string root_;
};

}  // namespace cushim
