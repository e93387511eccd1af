// A program that runs beside this one, and that may stop to ask it something.
#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim::os {

class Partner {
 public:
  // The program's standard input is a file that holds `input`, but is positioned at its end, so the
  // program must open /proc/self/fd/0 to read it. In `variable` the program gets the descriptor
  // that AskPartner needs.
  static absl::StatusOr<Partner> Start(const Words& words, Environment env,
                                       absl::string_view variable, absl::string_view input);

  // Waits until the program asks or ends. Returns whether it has asked.
  bool AwaitQuestion();

  // Makes the program's AskPartner return `answer`, and waits for the program to end.
  Captured Finish(bool answer);

 private:
  pid_t pid_ = 0;
  int status_ = 0;
  Descriptor socket_;
  Descriptor errors_;
};

// Asks the process that called Partner::Start, and returns the answer that it gives to Finish, or
// false if it has ended. The program or any of its children may call this.
bool AskPartner(int descriptor);

}  // namespace cushim::os
