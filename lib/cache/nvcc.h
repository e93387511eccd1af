// Gives ccache an nvcc compile in a form that it caches correctly, and gives the user the depfile
// that they asked for.
//
// By default ccache hashes the output of `nvcc -E`, which is a single device pass. In depend mode
// it hashes the headers in the depfile instead, and under -MD nvcc lists those of every pass. Each
// function takes an invocation that was parsed with Detail::kFull.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/state/build_state.h"
#include "lib/util/text.h"

namespace cushim {

// The same compile with -MD into `depfile`, in the spellings that every ccache understands.
Words SpellForCcache(const Invocation& invocation, const std::string& depfile);

// Writes the depfile that the command asked for, if any, from the one that ccache left in
// `depfile`.
absl::Status DeliverDepfile(const Invocation& invocation, const std::string& depfile,
                            const os::Environment& env, BuildState& state);

}  // namespace cushim
