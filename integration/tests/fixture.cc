#include "integration/tests/fixture.h"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/command/ask.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"
#include "tests/support/packages.h"

namespace cushim {

Integration::Integration() {
  const std::string flag = absl::StrCat("--sysroot=", Path("sysroot"));
  const std::string tools(os::Environment::Inherited().Get("CUSHIM_TEST_TOOLS"));
  for (const std::string& assignment : {
           absl::StrCat("PATH=" CUSHIM_BUILD_DIR "/bin:", Path(".stubs"), ":", tools,
                        tools.empty() ? "" : ":", "/usr/bin:/bin"),
           absl::StrCat("BUILD=" CUSHIM_BUILD_DIR),
           absl::StrCat("PACKAGES=", PackagesDir()),
           absl::StrCat("GXX=g++ ", flag),
           absl::StrCat("CLANG=clang++ ", flag),
           absl::StrCat("NVCC=", PackagesDir(), "/cuda12/bin/nvcc -Xcompiler ", flag),
           absl::StrCat("CFLAGS=", flag),
           absl::StrCat("CXXFLAGS=", flag),
           absl::StrCat("CUDAFLAGS=-Xcompiler ", flag),
           absl::StrCat("HOOK=-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=" CUSHIM_BUILD_DIR
                        "/share/cushim/cushim.cmake"),
           absl::StrCat("EXAMPLE=", SourcePath("integration/example")),
       }) {
    env_.Assign(assignment);
  }
  // Meson adds a working sccache by itself, and that starts a server which outlives the test.
  WriteScript(".stubs/sccache", "exit 1");
  // Its own, so that a test can put a cuDNN in /usr/local.
  Passes(R"(mkdir -p sysroot/usr/local "sysroot${T%/*}"; ln -s "$T" "sysroot$T"
            ln -s "$BUILD"/integration/sysroot/usr/* sysroot/usr; ln -s usr/lib usr/lib64 sysroot)");
  Write("use.cpp", R"(#include <cudnn.h>
#include <stdio.h>
int main() { printf("header %d library %zu\n", (int)CUDNN_VERSION, cudnnGetVersion()); }
)");
  Write("plain.cpp", "int main() {}\n");
}

bool Integration::HasPackage(const std::string& name) {
  const bool fetched = os::Exists(absl::StrCat(PackagesDir(), "/", name, ".done"));
  EXPECT_TRUE(fetched || !os::Environment::Inherited().IsSet("CUSHIM_TEST_REQUIRE_ALL"))
      << name << " is required";
  return fetched;
}

bool Integration::Has(const std::string& command, absl::string_view reason) const {
  const bool has = Run(command).status == 0;
  EXPECT_TRUE(has || !os::Environment::Inherited().IsSet("CUSHIM_TEST_REQUIRE_ALL")) << reason;
  return has;
}

bool Integration::MachineHas(const std::string& pattern) const {
  const std::string places = "/usr/{,local/}{include,lib,lib64} /usr/local/cuda*/ /opt/cuda*/";
  return !Run(absl::StrCat("find ", places, " -maxdepth 4 -name '", pattern, "'")).out.empty();
}

int Integration::OuterNumber(absl::string_view variable, int usual) {
  const os::Environment outer = os::Environment::Inherited();
  return outer.IsSet(variable) ? LeadingNumber(outer.Get(variable)) : usual;
}

std::string Integration::OuterIndexSettings() {
  const os::Environment outer = os::Environment::Inherited();
  std::string script;
  for (const absl::string_view entry : outer.entries()) {
    if (RE2::PartialMatch(std::string(entry),
                          "(?i)^(?:PIP_|UV_|SSL_CERT_|REQUESTS_CA_|https?_proxy=|no_proxy=)"))
      absl::StrAppend(&script, "export ", ShellQuote(entry), "\n");
  }
  const std::string index(absl::StripAsciiWhitespace(
      AnswerOf({"python3", "-m", "pip", "config", "get", "global.index-url"}, outer)));
  return index.empty()
             ? script
             : absl::StrCat(script, "export {PIP,UV}_INDEX_URL=", ShellQuote(index), "\n");
}

std::string Integration::NameCudnn(const std::string& version) {
  std::string install = Cudnn("named", version);
  env_.Set("CUDNN_INCLUDE_DIR", absl::StrCat(install, "/include"));
  env_.Set("CUDNN_LIB_DIR", absl::StrCat(install, "/lib"));
  return install;
}

void Integration::InstallSpy() const {
  WriteScript("spy/g++", R"(echo "$*" >>"$T/spy.log"; exec /usr/bin/g++ "$@")");
}

std::string Integration::CopyToolkit(absl::string_view relative) const {
  // nvcc finds its toolkit by the real place of these two files.
  Passes(absl::StrCat("cp -as \"$PACKAGES/cuda12\" ", relative,
                      "; cp --remove-destination \"$PACKAGES\"/cuda12/bin/nvcc{,.profile} ",
                      relative, "/bin"));
  return Path(relative);
}

void Integration::UseNewerCicc(const std::string& toolkit) const {
  Passes(absl::StrCat(
      "cd ", toolkit,
      "; ln -sf $PACKAGES/cuda13/nvvm/bin/cicc nvvm/bin; ln -sfn $PWD/nvvm targets/*/nvvm"));
}

int Integration::CacheCount(const std::string& counter) const {
  return LeadingNumber(
      Passes(absl::StrCat("ccache --print-stats | awk '$1 == \"", counter, "\" { print $2 }'"))
          .out);
}

std::string Integration::Query(const std::string& json, absl::string_view pointer) {
  using Json = nlohmann::json;
  std::vector<Json> values(1, Json::parse(json, nullptr, false));
  EXPECT_FALSE(values[0].is_discarded()) << json;
  for (const absl::string_view step : absl::StrSplit(pointer, '/', absl::SkipEmpty())) {
    std::vector<Json> next;
    for (const Json& value : values) {
      if (step == "*") next.insert(next.end(), value.begin(), value.end());
      if (value.contains(step)) next.push_back(value.at(std::string(step)));
    }
    values = std::move(next);
  }
  Words texts;
  for (const Json& value : values) {
    texts.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return absl::StrJoin(texts, ",");
}

}  // namespace cushim
