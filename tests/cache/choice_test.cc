// Which cache a command gets, and what is known of its options and of ccache's settings.
#include <string>
#include <vector>

#include "lib/cache/cache.h"
#include "lib/cache/ccache_config.h"
#include "lib/cache/command_checks.h"
#include "lib/cache/known_options.h"
#include "lib/cache/uncached.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class ChoiceOfCache : public Sandbox {
 protected:
  ChoiceOfCache() {
    Passes("mkdir bin; touch a.cu bin/{ccache,g++,nvcc,distcc}; chmod +x bin/*");
    env_.Set("PATH", Path("bin:/usr/bin"));
  }

  // "own key", "as it is", or else why there is no cache.
  std::string Use(const Words& words, bool is_repaired = false) const {
    const Chain chain = ParseChain(words, env_);
    const Invocation invocation = ParseInvocation(chain.command, chain.env, root()).value();
    const Settings settings = LoadSettings(chain.settings, chain.env);
    const CompilerCache cache = CacheOf(chain.wrappers, invocation, settings, chain.env).value();
    const CacheUse use = UseOf(cache, chain.wrappers, invocation, settings, chain.env, is_repaired);
    if (use.kind == CacheUse::Kind::kOwnKey) return "own key";
    if (use.kind == CacheUse::Kind::kAsItIs) return "as it is";
    return use.reason;
  }

  std::string Refusal(const Words& command) const {
    const Invocation invocation = ParseInvocation(command, env_, root(), Detail::kFull).value();
    return ReasonIn(CheckCommand(invocation, env_));
  }
};

TEST_F(ChoiceOfCache, TheUsersCcacheKeepsItsKeyUnlessThatIsUnsafe) {
  EXPECT_EQ(Use({"ccache", "g++", "-c", "a.c"}), "as it is");
  EXPECT_EQ(Use({"ccache", "g++", "-c", "a.c"}, /*is_repaired=*/true), "own key");
  EXPECT_EQ(Use({"ccache", "nvcc", "-c", "a.cu"}), "own key");
  EXPECT_EQ(Use({"cache_mode=plain", "ccache", "nvcc", "-c", "a.cu"}), "as it is");
}

TEST_F(ChoiceOfCache, ACompileWithoutACacheHasAReason) {
  EXPECT_EQ(Use({"g++", "-c", "a.c"}), "own key");
  EXPECT_EQ(Use({"g++", "a.c"}), "the command compiles and links in one step");
  EXPECT_EQ(Use({"cache=off", "g++", "-c", "a.c"}), "the setting is cache=off");
  EXPECT_EQ(Use({"distcc", "g++", "-c", "a.c"}), "no cache is added in front of distcc");
  env_.Set("CCACHE_DISABLE", "1");
  EXPECT_EQ(Use({"g++", "-c", "a.c"}), "CCACHE_DISABLE is set");
}

TEST_F(ChoiceOfCache, ANamedCacheMustExist) {
  EXPECT_THAT(ConfiguredCache(LoadSettings({"cache=absent"}, env_), env_).status().message(),
              HasSubstr("there is no program \"absent\""));
}

TEST_F(ChoiceOfCache, AVariableThatMakesTheCompilerWriteAFileIsRefused) {
  env_.Set("CC_PRINTER", "1");
  EXPECT_EQ(Refusal({"nvcc", "-c", "a.cu"}), "");
  env_.Set("CC_PRINT_OPTIONS", "1");
  EXPECT_EQ(Refusal({"nvcc", "-c", "a.cu"}),
            "cushim cannot account for the variable CC_PRINT_OPTIONS");
}

TEST_F(ChoiceOfCache, NvccsVariablesMayHoldOnlyOrdinaryOptions) {
  env_.Set("NVCC_APPEND_FLAGS", "-O2 -DA");
  EXPECT_EQ(Refusal({"nvcc", "-c", "a.cu"}), "");
  env_.Set("NVCC_APPEND_FLAGS", "-MD");
  EXPECT_EQ(Refusal({"nvcc", "-c", "a.cu"}),
            "cushim cannot account for the variable NVCC_APPEND_FLAGS");
  env_.Set("NVCC_APPEND_FLAGS", "--keep");
  EXPECT_EQ(Refusal({"nvcc", "-c", "a.cu"}), "cushim cannot account for the option --keep");
}

TEST(KnownOptions, AValueIsNotTakenForAnOption) {
  const std::vector<StepOption> options = ClassifyOptions(Tool::kGccProper, {"-o", "-g", "a.c"});
  ASSERT_EQ(options.size(), 2);
  EXPECT_THAT(options[0].words, ElementsAre("-o", "-g"));
  EXPECT_EQ(options[0].effect, Effect::kNaming);
  EXPECT_EQ(options[1].effect, Effect::kUnlisted);
}

TEST(KnownOptions, TheFirstRowThatMatchesDecides) {
  EXPECT_EQ(ClassifyOptions(Tool::kGccProper, {"-g0"})[0].effect, Effect::kPlain);
  EXPECT_EQ(ClassifyOptions(Tool::kGccProper, {"-g2"})[0].effect, Effect::kDebug);
  EXPECT_EQ(ClassifyOptions(Tool::kGccProper, {"-g3"})[0].effect, Effect::kEmbedsMacros);
}

TEST(CcacheSettings, OnlySloppinessThatHidesAChangeIsARisk) {
  CcacheConfig config;
  config.values["ignore_headers_in_manifest"] = {"", "default"};
  config.values["sloppiness"] = {"locale", "environment"};
  EXPECT_THAT(StaleObjectRisks(config), IsEmpty());

  config.values["sloppiness"].text = "locale, system_headers";
  const Findings risks = StaleObjectRisks(config);
  ASSERT_EQ(risks.size(), 1);
  EXPECT_EQ(risks[0].fix, "remove system_headers there");
  EXPECT_THAT(risks[0].evidence, ElementsAre("set in: environment"));
}

}  // namespace
}  // namespace cushim
