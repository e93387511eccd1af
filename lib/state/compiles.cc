#include "lib/state/compiles.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/state/output_records.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr absl::string_view kCompileFormat = "cushim-compile 1";
// The few compiles with changed tests have a group of their own, because every compile reads those.
constexpr absl::string_view kPlainGroup = "compiles";
constexpr absl::string_view kChangedGroup = "changed-tests";

std::string TimeOf(const std::string& output) {
  return absl::StrCat(os::StatusOf(output).modified);
}

// The compiles of one group whose objects have not been removed or written again since.
std::vector<Compile> LoadGroup(const BuildState& state, absl::string_view group) {
  std::vector<Compile> compiles;
  for (const std::string& name : state.NamesIn(group)) {
    Compile compile;
    std::string time;
    for (const auto& [key, value] : state.Load(kCompileFormat, name).value_or(Record())) {
      if (key == "directory") compile.directory = value;
      if (key == "source") compile.source = value;
      if (key == "output") compile.output = value;
      if (key == "time") time = value;
      if (key == "fix") compile.fix = value;
      if (key == "word") compile.command.push_back(value);
      if (key == "variable") compile.variables.push_back(value);
      if (key == "test_in") compile.changed_tests.push_back({value});
      if (key == "test_of" && !compile.changed_tests.empty())
        compile.changed_tests.back().header = value;
    }
    const bool is_same_object = time == TimeOf(compile.output);
    if (is_same_object) compiles.push_back(std::move(compile));
  }
  return compiles;
}

}  // namespace

void OutputRecords::SaveCompile(const Compile& compile) {
  Record record = {{"directory", compile.directory},
                   {"source", compile.source},
                   {"output", compile.output},
                   {"time", TimeOf(compile.output)},
                   {"fix", compile.fix}};
  AddEach(record, "word", compile.command);
  AddEach(record, "variable", compile.variables);
  for (const HeaderTest& test : compile.changed_tests)
    Append(record, {{"test_in", test.file}, {"test_of", test.header}});
  const std::string name = Digest({compile.output});
  // An earlier compile of the same object may have left its record in the other group.
  absl::string_view group = kPlainGroup;
  absl::string_view other_group = kChangedGroup;
  if (!compile.changed_tests.empty()) std::swap(group, other_group);
  build_.Save(kCompileFormat, JoinPath(group, name), record);
  build_.Remove(JoinPath(other_group, name));
}

std::vector<Compile> OutputRecords::LoadCompiles() const {
  std::vector<Compile> compiles = LoadGroup(build_, kPlainGroup);
  Append(compiles, LoadGroup(build_, kChangedGroup));
  return compiles;
}

std::vector<Compile> OutputRecords::LoadCompilesWithChangedTests() const {
  return LoadGroup(build_, kChangedGroup);
}

}  // namespace cushim
