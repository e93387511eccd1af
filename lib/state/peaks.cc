// The records of how much memory each compile took.
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "lib/build/target.h"
#include "lib/state/build_state.h"
#include "lib/state/output_records.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/record.h"

namespace cushim {
namespace {

constexpr absl::string_view kPeakFormat = "cushim-peak 1";

// Only the end of the source's path counts, so that the peak is known in another checkout, and in
// pip's next directory. A mix-up of two files costs no more than a wrong guess.
std::string NameOfPeak(const Invocation& compile) {
  const std::string source = ForDisplay(JoinPath(compile.directory, compile.sources[0]));
  return JoinPath("peaks",
                  Digest({std::string(Basename(compile.command[0])), TargetOf(compile),
                          std::string(Basename(Dirname(source))), std::string(Basename(source)),
                          std::string(Basename(compile.output))}));
}

}  // namespace

int64_t OutputRecords::LoadPeak(const Invocation& compile) const {
  const Record record = UsersState().Load(kPeakFormat, NameOfPeak(compile)).value_or(Record());
  int64_t bytes = 0;
  if (!absl::SimpleAtoi(ValueOf(record, "bytes"), &bytes)) return 0;
  return bytes;
}

void OutputRecords::SavePeak(const Invocation& compile, int64_t bytes) {
  UsersState().Save(kPeakFormat, NameOfPeak(compile), {{"bytes", absl::StrCat(bytes)}});
}

}  // namespace cushim
