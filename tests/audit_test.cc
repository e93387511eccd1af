#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/scan/include_scan.h"
#include "lib/scan/source_cache.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Scan : public Sandbox {
 protected:
  ScanResult Of(absl::string_view text, const Words& flags = {}) const {
    Write("a.cpp", text);
    Words command = {"g++", "-c", "a.cpp", "-Iinc"};
    Append(command, flags);
    const Invocation invocation = ParseInvocation(command, env_, root(), Detail::kFull).value();
    SourceCache cache;
    return IncludeScanner(cache).Scan(invocation, HeaderSearchOrder(invocation, env_, {}),
                                      *cache.File(Path("a.cpp")));
  }
};

TEST_F(Scan, NeverClearsAnIncludeThatMightBeTaken) {
  Write("inc/config.h", "#define ON 1\n");
  for (const char* text :
       {"\xEF\xBB\xBF#include <cudnn.h>", "/* a */ # /* b */ include \\\r\n <cudnn.h>",
        "auto s = \"/*\";\n#include <cudnn.h>\n// */",
        "int n = 1'000; /* '\n#if 0 */\n#include <cudnn.h>",
        "auto s = R\"(\n#if 0\n)\";\n#include <cudnn.h>", "#error don't\r#include <cudnn.h>",
        "#include <config.h>\n#if ON\n#include <cudnn.h>\n#endif",
        "#if 0\n#else\n#include <cudnn.h>\n#endif",
        "#if defined(OFF) || !defined(ALSO_OFF)\n#include <cudnn.h>\n#endif",
        "#if !(OFF && ALSO_OFF)\n#include <cudnn.h>\n#endif",
        "#if OFF == 0\n#include <cudnn.h>\n#endif", "#if OFF | 1\n#include <cudnn.h>\n#endif",
        "#if OFF ^ 1 && GIVEN\n#include <cudnn.h>\n#endif",
        "#if OFF && GIVEN or 1\n#include <cudnn.h>\n#endif",
        "#ifdef __linux__\n#include <cudnn.h>\n#endif", "#ifdef GIVEN\n#include <cudnn.h>\n#endif",
        "#ifdef OFF\n#elif 1\n#include <cudnn.h>\n#endif"}) {
    EXPECT_EQ(Of(text, {"-DGIVEN=1"}).missing.size(), 1) << text;
  }
}

TEST_F(Scan, ClearsWhatNoMacroInSightCouldSwitchOn) {
  for (const char* text :
       {"// #include <cudnn.h>", "#if 0\n#include <cudnn.h>\n#endif",
        "#ifndef OFF\n#else\n#include <cudnn.h>\n#endif",
        "#if defined(__CUDACC__) || defined(__HIPCC__)\n#include <thrust/complex.h>\n#endif",
        "#if X > 1 && defined OFF\n#if 1\n#include <cudnn.h>\n#endif\n#endif", "#include PLUGIN"}) {
    const ScanResult result = Of(text);
    EXPECT_THAT(result.missing, IsEmpty()) << text;
    EXPECT_FALSE(result.opaque) << text;
  }
}

TEST_F(Scan, FollowsCyclesOnceAndGivesTheChain) {
  Write("inc/x/a.h", "#include \"../x/a.h\"\n#include \"b.h\"\n");
  Write("inc/x/b.h", "\n\n#include <cudnn.h>\n");
  EXPECT_THAT(Of("#include <x/a.h>").missing.at(0).chain,
              ElementsAre(Path("a.cpp:1"), Path("inc/x/a.h:2"), Path("inc/x/b.h:3")));
}

TEST_F(Scan, LeavesComputedAndUnresolvedIncludesToThePreprocessor) {
  EXPECT_TRUE(Of("#include PLUGIN", {"-DPLUGIN=<a.h>"}).opaque);
  EXPECT_NE(Of("#include \"generated.h\"").unresolved, "");
}

}  // namespace
}  // namespace cushim
