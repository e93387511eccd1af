// Command in, command out, through the repairer and the planner. Each line of a file in golden/ is
//   env NAME=value    for the commands that follow
//   $ COMMAND
//   ! DIAGNOSTICS     what one run of it printed
//   > RESULT          the command to run next, or a finding's id
// CUSHIM_UPDATE_GOLDEN=1 rewrites the results.
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_replace.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/repair/repairer.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Golden : public Sandbox, public ::testing::WithParamInterface<const char*> {
 protected:
  Golden() {
    for (const char* name : {"tarball", "conda", "a,b"}) Cudnn(name, "8.9.7");
    Cudnn("old", "8.1.0");
    CudnnWheel("site", "9.1.0");
    Passes(
        R"(touch conda/include/zlib.h conda/lib/libz.so; mkdir -p toolkit/include; touch toolkit/include/cuda_runtime_api.h
              sed -i '1i #include <cuda_runtime_api.h>' site/nvidia/cudnn/include/cudnn.h
              mkdir bin; for name in g++ clang nvcc; do printf '#!/bin/sh\n# nostdinc\n' >bin/$name; chmod +x bin/$name; done)");
    variables_ = os::Environment({Cat("PATH=", Path("bin")), Cat("HOME=", Path("home"))});
  }

  std::string Results(const std::string& command, const Words& runs) const {
    const Chain chain = ParseChain(SplitWords(command, Quoting::kShell).value(), variables_);
    const Settings settings = Settings::Load(chain.settings, chain.env).value();
    Invocation invocation = ParseInvocation(chain.command, chain.env, root()).value();
    Locate(invocation.compiler, chain.env, root());
    Resolver resolver(settings, chain.env, {root(), false}, Resolver::Access::kReadOnly);
    Repairer repairer(resolver, invocation, ViewStore::Lifetime::kUnused);
    repairer.CheckConflicts();
    if (settings.inject_always()) repairer.Anticipate();
    for (const std::string& diagnostics : runs) repairer.Learn(diagnostics);
    std::string text =
        Cat("> ", JoinWords(ApplyPlan(repairer.Prepare().value(), chain.command), " "), "\n");
    for (const Finding& finding : repairer.findings()) {
      text += Cat("> ", Name(finding.severity), " ", finding.id, "\n");
    }
    RE2::GlobalReplace(&text, "/[^ ,@]*/views/v1-\\w+", "VIEW");
    return absl::StrReplaceAll(text, {{root(), "$T"}});
  }

  os::Environment variables_;
};

INSTANTIATE_TEST_SUITE_P(Each, Golden, ::testing::Values("headers", "links", "conflicts"),
                         [](const auto& info) { return info.param; });

TEST_P(Golden, CommandInCommandOut) {
  const std::string path = SourcePath(Cat("tests/golden/", GetParam(), ".txt"));
  const std::string expected = os::ReadFile(path).value();
  std::string actual;
  std::string command;
  Words runs;
  for (std::string_view rest = expected; !rest.empty() || !command.empty();) {
    const bool at_end = rest.empty();
    const std::string_view line = TakeLine(rest);
    const std::string text = absl::StrReplaceAll(ToAbsl(line), {{"$T", root()}});
    if (!command.empty() && !line.starts_with('!')) {
      actual += Results(std::exchange(command, ""), std::exchange(runs, {}));
    }
    if (!at_end && !line.starts_with('>')) actual += Cat(line, "\n");
    if (line.starts_with("env ")) variables_.Assign(text.substr(4));
    if (line.starts_with('$')) command = text.substr(2);
    if (line.starts_with('!')) runs.push_back(text.substr(2));
  }
  if (os::Environment::Inherited().IsSet("CUSHIM_UPDATE_GOLDEN")) Write(path, actual);
  EXPECT_EQ(actual, expected);
}

}  // namespace
}  // namespace cushim
