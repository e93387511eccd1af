// A test's own directory and environment, and the one builder of stand-in installs.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "lib/os/environment.h"
#include "lib/os/writing.h"

namespace cushim {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  std::string all() const { return out + err; }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Matches text that has each of `parts`.
template <typename... Parts>
auto HasAll(const Parts&... parts) {
  return AllOf(HasSubstr(""), HasSubstr(parts)...);
}

size_t Occurrences(std::string_view text, std::string_view part);

// A path in the checkout.
std::string SourcePath(std::string_view relative);

class Sandbox : public ::testing::Test {
 protected:
  Sandbox();

  const std::string& root() const { return root_; }
  std::string Path(std::string_view relative) const;
  void Write(std::string_view relative, std::string_view text) const;
  void WriteScript(std::string_view relative, std::string_view body) const;
  std::string Read(std::string_view relative) const;

  // Runs a bash script in the sandbox, with only `env_` for an environment. $T is the sandbox.
  Outcome Run(const std::string& script) const;

  // The same, stopping at the first command that fails. Passes expects success, and Fails does not.
  Outcome Passes(const std::string& script) const;
  Outcome Fails(const std::string& script) const;

  // A stand-in for a cuDNN tarball, or for a wheel. Each returns its root.
  std::string Cudnn(std::string_view relative, const std::string& version) const;
  std::string CudnnWheel(std::string_view site_packages, const std::string& version) const;

  // Makes the stand-in at `install` say that it was built for a CUDA major.
  void BuiltForCuda(const std::string& install, int major) const;

  os::Environment env_;

 private:
  std::optional<os::TemporaryDirectory> directory_;
  std::string root_;
};

}  // namespace cushim
