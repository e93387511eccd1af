#include "lib/launch/messages.h"

#include <string>

#include "lib/command/purpose.h"
#include "lib/os/descriptor.h"
#include "lib/repair/reasons.h"
#include "lib/util/text.h"

namespace cushim {

void PrintMessage(std::string_view text) { os::WriteAll(os::kStderr, LauncherLine(text)); }

void PrintTrace(const Settings& settings, std::string_view text) {
  if (settings.trace()) PrintMessage(Cat("trace: ", text));
}

void PrintFindings(Resolver& resolver, const Findings& findings) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::kError ||
        resolver.state().MarkPrinted({finding.message, finding.occasion})) {
      os::WriteAll(os::kStderr, LauncherLines(finding));
    }
  }
}

void PrintAdditions(Resolver& resolver, const Invocation& invocation,
                    const std::vector<Addition>& additions) {
  if (additions.empty() || resolver.settings().quiet()) return;
  const std::string target = TargetOf(invocation);
  Words topic = {"note"};
  Words accounts;
  for (const Addition& addition : additions) {
    // What a setting adds, it adds to every target.
    if (addition.need.came_from_failure()) AddOnce(topic, target);
    Append(topic, addition.words());
    const FixSite site = FixSiteOf(resolver, target, addition.install);
    accounts.push_back(Cat(DescribeAddition(addition), "; permanent fix: ",
                           PermanentFix(addition.need, addition.install, site)));
  }
  if (!resolver.state().MarkPrinted(topic)) return;
  PrintMessage(Cat(target, target.empty() ? "" : ": ", JoinWords(accounts, "; and ")));
}

}  // namespace cushim
