#include "lib/settings/settings.h"

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Layers : public Sandbox {
 protected:
  absl::StatusOr<Settings> WithConfig(std::string_view text, const Words& words = {}) const {
    Write("home/.config/cushim/config", text);
    return Settings::Load(words, env_);
  }
};

TEST_F(Layers, TheCommandLineBeatsTheEnvironmentWhichBeatsTheFile) {
  env_.Set("CUSHIM_CONFLICT", "override");
  env_.Set("CUSHIM_CUDNN", "/from/variable");
  env_.Set("CUSHIM_INJECT", "");
  const Settings settings =
      WithConfig("inject = always\nconflict = error\ncudnn = /from/file\n", {"cudnn=/from/word"})
          .value();
  EXPECT_TRUE(settings.inject_always());
  EXPECT_TRUE(settings.conflicts_override());
  EXPECT_EQ(settings.Get("cudnn").value, "/from/word");
  EXPECT_EQ(settings.Get("conflict").origin, "CUSHIM_CONFLICT");
  EXPECT_EQ(settings.Get("rpath").origin, "default");
}

TEST_F(Layers, AFileAsPeopleSaveItReadsLikeACleanOne) {
  for (const char* text :
       {"cudnn=/a b#1\nrpath=false",
        "\xEF\xBB\xBF# mine\r\n\r\n CuDNN\t= \"/a b#1\" # why\r\nRPATH = No ; so\r\n",
        "cudnn = '/a b#1'\rrpath\u00A0= 0\r"}) {
    const Settings settings = WithConfig(text).value();
    EXPECT_EQ(settings.Get("cudnn").value, "/a b#1") << text;
    EXPECT_FALSE(settings.add_run_path());
    EXPECT_THAT(settings.warnings(), IsEmpty());
  }
}

TEST_F(Layers, AnUnknownKeyGetsTheNearestKnownOneAndTheRestStillCounts) {
  const Settings settings = WithConfig("\nconflcit = error\ninject = always\n").value();
  ASSERT_EQ(settings.warnings().size(), 1);
  EXPECT_THAT(settings.warnings()[0].message, HasAll("config:2", "did you mean \"conflict\"?"));
  EXPECT_TRUE(settings.inject_always());
}

TEST_F(Layers, ABadValueOrLineIsRefusedWithItsPlace) {
  EXPECT_THAT(Message(WithConfig("inject = often").status()),
              HasAll("config:1", "needed or always"));
  EXPECT_THAT(Message(WithConfig("# ok\njust words").status()), HasAll("config", "line 2"));
  EXPECT_THAT(Message(WithConfig(std::string(2 << 20, '#')).status()), HasSubstr("limit of 1 MiB"));
}

}  // namespace
}  // namespace cushim
