#include "lib/launch/voice.h"

#include "lib/command/purpose.h"
#include "lib/os/descriptor.h"

namespace cushim {

void Say(std::string_view text) { os::WriteAll(os::kStderr, LauncherLine(text)); }

void Trace(const Settings& settings, std::string_view text) {
  if (settings.trace()) Say(Cat("trace: ", text));
}

void Tell(Context& context, const Findings& findings) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::kError ||
        context.state().FirstTime({finding.message, finding.occasion})) {
      os::WriteAll(os::kStderr, LauncherLines(finding));
    }
  }
}

void NoteAdditions(Context& context, const Invocation& invocation,
                   const std::vector<Addition>& additions) {
  if (additions.empty() || context.settings().quiet()) return;
  const std::string target = TargetOf(invocation);
  Words topic = {"note"};
  Words accounts;
  for (const Addition& addition : additions) {
    // What a setting adds, it adds to every target.
    if (addition.need.came_from_failure()) AddOnce(topic, target);
    Append(topic, addition.words());
    const Subject subject = context.SubjectOf(target, addition.install);
    accounts.push_back(Cat(Account(addition), "; permanent fix: ",
                           PermanentFix(addition.need, addition.install, subject)));
  }
  if (!context.state().FirstTime(topic)) return;
  Say(Cat(target, target.empty() ? "" : ": ", JoinWords(accounts, "; and ")));
}

}  // namespace cushim
