#include "lib/launch/launch.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/route.h"
#include "lib/cache/cache.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/setup/hook.h"
#include "lib/setup/setup.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Launcher : public Sandbox {
 protected:
  Launcher() {
    Passes("mkdir bin; touch bin/{ccache,g++,c++,cushim}; chmod +x bin/*");
    env_.Set("PATH", Path("bin:/usr/bin"));
  }

  std::string CacheFor(const Words& words) const {
    const Chain chain = ParseChain(words, env_);
    const CompilerCache cache =
        CacheOf(chain.wrappers, ParseInvocation(chain.command, env_, root()).value(),
                LoadSettings(chain.settings, env_), chain.env)
            .value();
    return cache.added ? cache.program : "";
  }

  // Empty if cushim takes charge of the command.
  std::string WhyRunAsGiven(const Words& words) const {
    const Chain chain = ParseChain(words, env_);
    const Invocation invocation = ParseInvocation(chain.command, env_, root()).value();
    const auto reason = ReasonToRunAsGiven(LoadSettings(chain.settings, env_), invocation);
    if (!reason) return "";
    return std::string(Describe(*reason));
  }
};

TEST_F(Launcher, AddsACacheOnlyToACompileThatHasNone) {
  EXPECT_EQ(CacheFor({"g++", "-c", "a.c"}), Path("bin/ccache"));
  for (const Words& words : std::vector<Words>{{"g++", "a.o"},
                                               {"g++", "-E", "a.c"},
                                               {"g++", "-xc", "-c", "-"},
                                               {"sccache", "g++", "-c", "a.c"},
                                               {"distcc", "g++", "-c", "a.c"},
                                               {"cache=off", "g++", "-c", "a.c"}}) {
    EXPECT_EQ(CacheFor(words), "") << absl::StrJoin(words, " ");
  }
}

TEST_F(Launcher, RunsAsGivenWhatIsNoCompileOfTheBuild) {
  EXPECT_EQ(WhyRunAsGiven({"g++", "-c", "a.c"}), "");
  EXPECT_EQ(WhyRunAsGiven({"disable=1", "g++", "-c", "a.c"}), "cushim is disabled");
  EXPECT_EQ(WhyRunAsGiven({"g++", "--version"}), "it neither compiles nor links");
  EXPECT_EQ(WhyRunAsGiven({"g++", "-c", "/tmp/tmpxft_1_a.cudafe1.cpp"}),
            "it compiles one of nvcc's intermediate files");
}

TEST_F(Launcher, RepairsAProbeOnlyIfAsked) {
  EXPECT_EQ(WhyRunAsGiven({"g++", "-c", "conftest.c"}), "it is a configure probe");
  EXPECT_EQ(WhyRunAsGiven({"probes=repair", "g++", "-c", "conftest.c"}), "");
}

TEST_F(Launcher, ACompilerLinkGivesWayToTheNextProgramOfItsName) {
  Passes("mkdir mine; ln -s ../bin/cushim mine/g++");
  const Route route =
      RouteOf(ParseChain({absl::StrCat("PATH=", Path("mine:"), Path("bin")), "g++", "-c"}, env_));
  const Chain& chain = route.chain;
  EXPECT_EQ(route.way, Route::Way::kCompilerLink);
  EXPECT_THAT(chain.command, ElementsAre(Path("bin/g++"), "-c"));
  EXPECT_EQ(chain.env.Get("PATH"), Path("bin:") + Path("mine"));
}

TEST_F(Launcher, ASetUpWrapsTheUsersCompilerAndNamesTheInstallEveryWay) {
  env_.Set("CUDNN_LIBRARY", Cudnn("a", "8.9.7") + "/lib/libcudnn.so");
  env_.Set("CXX", "ccache g++ -m64");
  const os::Environment set = cushim::SetUp({"conflict=error"}, env_, {})->env;
  EXPECT_EQ(set.Get("CUDNN_PATH"), Path("a"));
  EXPECT_EQ(set.Get("CUDNN_LIBRARY"), Path("a/lib/libcudnn.so"));
  EXPECT_EQ(set.Get("CUSHIM_CONFLICT"), "error");
  EXPECT_TRUE(absl::EndsWith(set.Get("CXX"), "/bin/g++ -m64"));
  const std::string link(set.Get("CXX").substr(0, set.Get("CXX").find(' ')));
  const Chain chain = RouteThrough(link, {}, {})->chain;
  EXPECT_THAT(Wrap(chain.wrappers, chain.command),
              ElementsAre(Path("bin/ccache"), Path("bin/g++")));
  EXPECT_EQ(chain.env.Get("CUDNN_LIBRARY"), Path("a/lib/libcudnn.so"));
}

TEST(Hook, NoTextCanEndACMakeLiteral) { EXPECT_EQ(CMakeLiteral("a]=]${b}"), "[==[a]=]${b}]==]"); }

}  // namespace
}  // namespace cushim
