#include "lib/settings/settings.h"

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/origin.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Layers : public Sandbox {
 protected:
  Settings WithConfig(absl::string_view text, const Words& words = {}) const {
    Write("home/.config/cushim/config", text);
    return LoadSettings(words, env_);
  }
};

TEST_F(Layers, TheCommandLineBeatsTheEnvironmentWhichBeatsTheFile) {
  env_.Set("CUSHIM_CONFLICT", "override");
  env_.Set("CUSHIM_CUDNN", "/from/variable");
  env_.Set("CUSHIM_INJECT", "");
  const Settings settings =
      WithConfig("inject = always\nconflict = error\ncudnn = /from/file\n", {"cudnn=/from/word"});
  EXPECT_TRUE(settings.inject == Settings::Inject::kAlways);
  EXPECT_TRUE(settings.conflict == Settings::Conflict::kOverride);
  EXPECT_EQ(settings.Get("cudnn").text, "/from/word");
  EXPECT_EQ(settings.Get("conflict").origin, FromVariable("CUSHIM_CONFLICT"));
  EXPECT_EQ(settings.Get("rpath").origin, Origin());
}

TEST_F(Layers, AFileAsPeopleSaveItReadsLikeACleanOne) {
  for (const char* text :
       {"cudnn=/a b#1\nrpath=false",
        "\xEF\xBB\xBF# mine\r\n\r\n CuDNN\t= \"/a b#1\" # why\r\nRPATH = No ; so\r\n",
        "cudnn = '/a b#1'\rrpath\u00A0= 0\r"}) {
    const Settings settings = WithConfig(text);
    EXPECT_EQ(settings.Get("cudnn").text, "/a b#1") << text;
    EXPECT_FALSE(settings.add_run_path);
    EXPECT_THAT(settings.warnings, IsEmpty());
  }
}

TEST_F(Layers, ASizeOfMemoryIsReadAsPeopleWriteIt) {
  for (const char* size : {"1.5G", "1.5 gb", "1536MiB", "1536 M", "1610612736"})
    EXPECT_EQ(WithConfig("", {absl::StrCat("memory=", size)}).memory_bytes, 1536 << 20) << size;
}

TEST_F(Layers, MemoryAndThreadsAreFittedUnlessTheyAreOff) {
  EXPECT_TRUE(WithConfig("").fits_memory);
  EXPECT_TRUE(WithConfig("").chooses_threads);
  const Settings off = WithConfig("memory = Off\nthreads = no");
  EXPECT_FALSE(off.fits_memory);
  EXPECT_FALSE(off.chooses_threads);
}

TEST_F(Layers, ASizeOfMemoryThatHasLostItsUnitIsRefused) {
  for (const char* word : {"memory=16", "memory=-1G", "memory=lots"})
    EXPECT_THAT(WithConfig("", {word}).error.message(), HasSubstr("a size such as 16G")) << word;
}

TEST_F(Layers, AnUnknownKeyGetsTheNearestKnownOneAndTheRestStillCounts) {
  const Settings settings = WithConfig("\nconflcit = error\ninject = always\n");
  ASSERT_EQ(settings.warnings.size(), 1);
  EXPECT_THAT(settings.warnings[0].message, HasAll("config:2", "did you mean \"conflict\"?"));
  EXPECT_TRUE(settings.inject == Settings::Inject::kAlways);
}

TEST_F(Layers, EachChoiceReachesItsField) {
  const Settings settings = WithConfig(
      "conflict = Error\nverbosity = trace\nprobes = repair\ndisable = yes\ncache_mode = plain");
  EXPECT_TRUE(settings.conflict == Settings::Conflict::kError);
  EXPECT_TRUE(settings.verbosity == Settings::Verbosity::kTrace);
  EXPECT_TRUE(settings.repair_probes);
  EXPECT_TRUE(settings.disabled);
  EXPECT_TRUE(settings.plain_cache);
}

TEST_F(Layers, ALaterLayerCanBringBackTheDefault) {
  const Settings settings =
      WithConfig("memory = 2G\nverbosity = quiet", {"memory=auto", "verbosity=normal"});
  EXPECT_EQ(settings.memory_bytes, 0);
  EXPECT_TRUE(settings.verbosity == Settings::Verbosity::kNormal);
}

TEST_F(Layers, ABadValueLeavesTheEarlierOneInForce) {
  const Settings settings = WithConfig("memory = 2M", {"memory=lots"});
  EXPECT_FALSE(settings.error.ok());
  EXPECT_EQ(settings.memory_bytes, 2 << 20);
}

TEST_F(Layers, TheNameOfACacheKeepsItsCase) {
  EXPECT_EQ(WithConfig("cache = /opt/My/ccache").cache(), "/opt/My/ccache");
  EXPECT_EQ(WithConfig("cache = AUTO").cache(), "auto");
  EXPECT_EQ(WithConfig("cache = No").cache(), "off");
}

TEST_F(Layers, AnUnknownKeyIsAnErrorOnTheCommandLineButNotInAVariable) {
  env_.Set("CUSHIM_COLOUR", "red");
  EXPECT_TRUE(WithConfig("").error.ok());
  EXPECT_THAT(WithConfig("").warnings, IsEmpty());
  EXPECT_THAT(WithConfig("", {"colour=red"}).error.message(),
              HasAll("unknown setting \"colour\"", "the settings are "));
}

TEST_F(Layers, ASemicolonBeforeAPathStartsNoComment) {
  EXPECT_EQ(WithConfig("cudnn = /a ;/b").Get("cudnn").text, "/a ;/b");
  EXPECT_EQ(WithConfig("cudnn = /a ;b").Get("cudnn").text, "/a");
}

TEST_F(Layers, ACommentInPlaceOfAValueMayHoldASecondOne) {
  EXPECT_EQ(WithConfig("cudnn = # /old # too slow").Get("cudnn").text, "");
}

TEST_F(Layers, ABadValueOrLineIsRefusedWithItsPlace) {
  EXPECT_THAT(WithConfig("inject = often").error.message(), HasAll("config:1", "needed or always"));
  EXPECT_THAT(WithConfig("# ok\njust words").error.message(), HasAll("config", "line 2"));
  EXPECT_THAT(WithConfig(std::string(2 << 20, '#')).error.message(), HasSubstr("limit of 1 MiB"));
}

}  // namespace
}  // namespace cushim
