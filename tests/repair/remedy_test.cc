#include "lib/repair/remedy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/command/invocation.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "tests/support/fake_install.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class LinkRemedies : public WithFakeInstalls {
 protected:
  LinkRemedies() { env_.Set("CUDNN_ROOT", FakeCudnn("named", "9.1.0")); }

  RemedyResult Meet(Need::Kind kind, const std::string& name, const Words& link) const {
    Resolver resolver(LoadSettings({}, env_), env_, {root()});
    const Invocation invocation = ParseInvocation(link, env_, root()).value();
    CommandLookup lookup(resolver, invocation);
    return RemedyForLibrary(lookup, {{&PrimaryLibrary(), kind, name}});
  }
};

TEST_F(LinkRemedies, AnUndefinedSymbolGetsTheFileThatDefinesIt) {
  const Remedy remedy = Meet(Need::Kind::kSymbol, "cudnnCreate", {"gcc", "a.o"}).remedy.value();
  EXPECT_THAT(remedy.files, ElementsAre(Path("named/lib/libcudnn.so.9")));
  EXPECT_THAT(remedy.run_paths, ElementsAre(Path("named/lib")));
}

TEST_F(LinkRemedies, ASymbolThatTheInstallLacksIsExplained) {
  const RemedyResult result = Meet(Need::Kind::kSymbol, "cudnnOther", {"gcc", "a.o"});
  EXPECT_FALSE(result.remedy);
  EXPECT_EQ(result.problem.value().message, "cudnnOther is undefined, and cuDNN 9.1.0 in " +
                                                Path("named/lib") + " has no such symbol");
}

TEST_F(LinkRemedies, AStaticLinkDoesNotGetASharedLibrary) {
  const RemedyResult result =
      Meet(Need::Kind::kLinkName, "cudnn", {"gcc", "-static", "a.o", "-lcudnn"});
  EXPECT_THAT(result.problem.value().message, HasSubstr("has no such library in static form"));
}

TEST_F(LinkRemedies, ADependencyGetsOnlyTheMajorThatItNeeds) {
  WriteLibrary("libnew.so", {.needed = {"libcudnn.so.9"}});
  EXPECT_TRUE(Meet(Need::Kind::kSoname, "libcudnn.so.9", {"gcc", "libnew.so"}).remedy);
  WriteLibrary("libold.so", {.needed = {"libcudnn.so.8"}});
  const RemedyResult result = Meet(Need::Kind::kSoname, "libcudnn.so.8", {"gcc", "libold.so"});
  EXPECT_EQ(result.problem.value().id, FindingId::kWouldMix);
  EXPECT_EQ(result.problem.value().fix,
            "name a cuDNN that has libcudnn.so.8, or rebuild " + Path("libold.so"));
}

TEST_F(LinkRemedies, ALinkThatHoldsAnotherVersionDoesNotGetASecond) {
  const std::string old = FakeCudnn("old", "8.9.7") + "/lib/libcudnn.so";
  const RemedyResult result = Meet(Need::Kind::kSymbol, "cudnnCreate", {"gcc", "a.o", old});
  EXPECT_FALSE(result.remedy);
  EXPECT_THAT(result.problem.value().message, HasSubstr("the link already holds cuDNN 8.9.7"));
}

}  // namespace
}  // namespace cushim
