#include "lib/repair/effects.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/search_order.h"
#include "lib/locate/contents.h"
#include "lib/os/files.h"
#include "lib/repair/includes.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Whether `file` is a header of an added install. Only a compile that has the install's directory
// can include such a header, so its __has_include tests cannot differ between compiles.
bool IsInstallsOwn(const std::string& file, const Plan& plan) {
  return absl::c_any_of(plan.additions, [&](const Addition& addition) {
    const Install& install = addition.install;
    if (!addition.need.is_for_headers() || !IsWithin(file, install.headers.dir)) return false;
    const std::string below = file.substr(install.headers.dir.size() + 1);
    return install.library->is_of_toolkit() ||
           OwnsHeader(*install.library, below.substr(0, below.find('/')));
  });
}

}  // namespace

Compile CompileOf(const Invocation& invocation, const std::string& source, const Plan& plan,
                  const os::Environment& env) {
  Compile compile = {invocation.directory, source, OutputFor(invocation, source),
                     ApplyPlan(plan, invocation.command)};
  for (const absl::string_view name : kIncludeVariables) {
    compile.variables.push_back(absl::StrCat(name, "=", env.Get(name)));
  }
  return compile;
}

RepairEffects EffectsOf(const Plan& plan, CommandLookup& lookup, int64_t started) {
  const auto repairs_headers = [](const Addition& addition) {
    return addition.need.is_for_headers() && addition.need.came_from_failure();
  };
  if (absl::c_none_of(plan.additions, repairs_headers)) return {};
  const Invocation& invocation = lookup.invocation();
  const os::Environment& env = lookup.resolver().env();
  lookup.AskCompiler();
  IncludeReader reader(env);
  RepairEffects effects;
  bool is_exact = true;
  for (const std::string& source : invocation.sources) {
    const Includes includes = reader.Of(CompileOf(invocation, source, plan, env));
    is_exact = is_exact && includes.is_exact && includes.missing.empty();
    for (const std::string& file : includes.files) effects.inputs.Add(file);
    for (const auto& [test, found] : includes.tests) {
      if (found.empty()) continue;
      effects.inputs.Add(found);
      const bool is_true_only_with_plan = !FindHeader(lookup.order(), test.header);
      if (is_true_only_with_plan && !IsInstallsOwn(test.file, plan)) {
        AddOnce(effects.changed_tests, test);
      }
    }
  }
  for (const std::string& path : reader.absent()) effects.inputs.Add(path);
  // The repaired command stops at the added directory, but the command as given would look further.
  // The repair is out of date once the header appears in any directory of the search order.
  for (const Addition& addition : plan.additions) {
    const Need& need = addition.need;
    absl::string_view header = need.library->main_header();
    if (need.kind == Need::Kind::kHeader) header = need.name;
    for (const SearchDir& dir : lookup.order()) effects.inputs.Add(JoinPath(dir.path, header));
  }
  // A view needs no watching, since its name changes with its contents. One that was made just now
  // would also count as too new below.
  for (const View& view : plan.views) effects.inputs.RemoveBelow(view.path);
  // A repair without inputs is not used again. That is the safe result if they are not all known,
  // or if one may have changed during the compile.
  if (!is_exact || effects.inputs.HasFileNewerThan(started)) effects.inputs = {};
  return effects;
}

}  // namespace cushim
