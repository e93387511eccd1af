// A machine that is only data. It starts with no toolkit, no compiler and no files.
#pragma once

#include <fnmatch.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/explain/explain.h"
#include "lib/explain/log_reader.h"
#include "lib/explain/machine.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/host_compiler.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/torch.h"
#include "lib/locate/wheels.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/repair/remedy.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

class FakeMachine : public Machine {
 public:
  os::Environment variables;
  Build directory = {"/work"};
  CacheEntries cache;
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;
  std::map<std::string, Words> symbols;  // By library file.
  std::vector<Nvcc> nvccs;               // The first is the one that every tool takes.
  std::vector<HostCompiler> compilers;   // The first is nvcc's default.
  std::map<std::string, std::string>
      failing_trials;  // The errors of any trial whose command has the word.
  std::map<const Library*, std::vector<Install>> installs;
  std::optional<Torch> torch;
  std::vector<WheelClash> clashes;

  void AddNvcc(const std::string& version, Words architectures = {"75", "80"},
               int newest_gcc = 13) {
    const std::string root = "/opt/cuda-" + version;
    nvccs.push_back({.file = root + "/bin/nvcc",
                     .root = root,
                     .version = version,
                     .include_dir = root + "/include",
                     .architectures = std::move(architectures),
                     .standards = {"14", "17"},
                     .newest_gcc = newest_gcc});
    files[nvccs.back().file];
    files[nvccs.back().file + ".profile"];
  }

  // `header_text` is all that its headers declare.
  void AddInstall(absl::string_view key, const std::string& version,
                  const std::string& header_text = "") {
    const Library* library = LibraryByKey(key);
    const std::string root = absl::StrCat("/opt/", key, "-", version);
    Install& install = installs[library].emplace_back(
        Install{library, {.dir = root + "/include", .version = version}});
    if (!library->main_library().empty())
      install.binaries = {.file = absl::StrCat(root, "/lib/lib", library->main_library(), ".so"),
                          .version = version};
    files[install.headers.dir] = header_text;
  }

  Findings Explain(absl::string_view log) { return CausesInLog(ReadLog(log), *this); }

  // The findings as the user reads them.
  std::string Say(absl::string_view log) { return FormatText({.findings = Explain(log)}, false); }

  const os::Environment& env() override { return variables; }
  const Build& build() override { return directory; }
  CacheEntries WholeCMakeCache() override { return cache; }
  size_t CoreCount() override { return 16; }
  Words Glob(const std::string& root, absl::string_view pattern) override {
    Words found;
    for (const auto& [path, text] : files) {
      if (fnmatch(JoinPath(root, pattern).c_str(), path.c_str(), FNM_PATHNAME) == 0)
        found.push_back(path);
    }
    return found;
  }
  std::string RealPath(const std::string& path) override {
    return links.contains(path) ? links[path] : path;
  }
  bool Exists(const std::string& path) override { return files.contains(RealPath(path)); }
  std::string Read(const std::string& path) override { return Exists(path) ? files[path] : ""; }
  os::ElfFile ReadElf(const std::string&) override { return {}; }
  const Words& SymbolsDefinedBy(const std::string& path) override { return symbols[path]; }

  const std::vector<Nvcc>& Nvccs() override { return nvccs; }
  Nvcc NvccAt(const std::string& program) override {
    const auto found =
        absl::c_find_if(nvccs, [&](const Nvcc& nvcc) { return nvcc.file == RealPath(program); });
    return found != nvccs.end() ? *found : Nvcc();
  }
  Nvcc NvccTakenBy(NvccUser) override { return nvccs.empty() ? Nvcc() : nvccs[0]; }
  std::vector<HostCompiler> HostCompilers() override { return compilers; }
  HostCompiler HostCompilerAt(const std::string& program) override {
    const auto found =
        absl::c_find_if(compilers, [&](const HostCompiler& each) { return each.file == program; });
    return found != compilers.end() ? *found : HostCompiler();
  }
  std::string HostCompilerOf(const Invocation&) override {
    return compilers.empty() ? "gcc" : compilers[0].file;
  }
  TrialResult Try(const Trial& trial) override {
    for (const auto& [word, errors] : failing_trials) {
      if (absl::c_linear_search(trial.compiler, word) ||
          (trial.install != nullptr && trial.install->place() == word))
        return {TrialResult::Kind::kFailed, errors};
    }
    return {};
  }

  const std::vector<Install>& Installs(const Library& library) override {
    return installs[&library];
  }
  Install InstallInUse(const Library& library, Via*) override {
    return installs[&library].empty() ? Install{&library} : installs[&library][0];
  }
  RemedyResult Remedy(const Need& need, const std::string&) override {
    const Install install = InstallInUse(*need.library, nullptr);
    return install.found() ? RemedyResult{cushim::Remedy{need, install}}
                           : RemedyResult{.problem = WhyNoRemedy(need, {.install = install})};
  }
  Naming NamingOf(const Library&) override { return {}; }
  const std::string& HeaderText(const Install& install) override {
    return files[install.headers.dir];
  }
  std::string ToolkitFile(const Install& toolkit, const std::string& name) override {
    const std::string path = JoinPath(toolkit.headers.dir, name);
    return Exists(path) ? path : "";
  }

  std::optional<Torch> ActiveTorch() override { return torch; }
  Words SitePackages() override { return {}; }
  std::vector<WheelClash> WheelClashes(const std::string&) override { return clashes; }
};

}  // namespace cushim
