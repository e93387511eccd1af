// The machine that cushim runs on, with a memory of the answers that take time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/command/toolkit.h"
#include "lib/explain/machine.h"
#include "lib/locate/host_compiler.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/python.h"
#include "lib/locate/torch.h"
#include "lib/locate/wheels.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/remedy.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

class LocalMachine : public Machine {
 public:
  // `invocation` is the command that the questions are about, if there is one.
  explicit LocalMachine(Resolver& resolver, const Invocation* invocation = nullptr)
      : resolver_(resolver), invocation_(invocation) {}

  const os::Environment& env() override { return resolver_.env(); }
  const Build& build() override { return resolver_.build(); }
  CacheEntries WholeCMakeCache() override;
  size_t CoreCount() override { return os::CoreCount(); }

  Words Glob(const std::string& root, absl::string_view pattern) override {
    return os::Glob(root, pattern);
  }
  std::string RealPath(const std::string& path) override { return os::RealPath(path); }
  bool Exists(const std::string& path) override { return os::Exists(path); }
  std::string Read(const std::string& path) override { return os::ReadFile(path).value_or(""); }
  os::ElfFile ReadElf(const std::string& path) override {
    return os::ReadElf(path).value_or(os::ElfFile());
  }
  const Words& SymbolsDefinedBy(const std::string& path) override;

  const std::vector<Nvcc>& Nvccs() override;
  Nvcc NvccAt(const std::string& program) override {
    return cushim::NvccAt(env().FindProgram(program), env());
  }
  Nvcc NvccTakenBy(NvccUser user) override {
    return cushim::NvccTakenBy(user, build().cache(), env());
  }
  std::vector<HostCompiler> HostCompilers() override { return InstalledHostCompilers(env()); }
  HostCompiler HostCompilerAt(const std::string& program) override {
    return cushim::HostCompilerAt(program, env());
  }
  std::string HostCompilerOf(const Invocation& nvcc) override {
    return cushim::HostCompilerOf(nvcc, env());
  }
  TrialResult Try(const Trial& trial) override;

  const std::vector<Install>& Installs(const Library& library) override;
  Install InstallInUse(const Library& library, Via* via) override;
  RemedyResult Remedy(const Need& need, const std::string& root) override;
  Naming NamingOf(const Library& library) override { return resolver_.NamingOf(library); }
  const std::string& HeaderText(const Install& install) override;
  std::string ToolkitFile(const Install& toolkit, const std::string& name) override;

  std::optional<Torch> ActiveTorch() override { return cushim::ActiveTorch(env()); }
  Words SitePackages() override { return cushim::SitePackages(env()); }
  std::vector<WheelClash> WheelClashes(const std::string& site) override {
    return WheelClashesIn(site);
  }

 private:
  Words RootsToSearch(const Library& library);

  Resolver& resolver_;
  const Invocation* invocation_;
  std::optional<std::vector<Nvcc>> nvccs_;
  std::map<std::string, Words> symbols_;
  std::map<Words, TrialResult> trials_;
  std::map<const Library*, std::vector<Install>> installs_;
  std::map<std::pair<const Library*, std::string>, std::string> header_texts_;
};

}  // namespace cushim
