// Shell functions for tables of one-line scenarios. Each report is printed as JSON.
#pragma once

namespace cushim {

inline constexpr char kReportFunctions[] = R"sh(
doctor() { cushim doctor --json "$@"; }
explain() { cushim explain --json -- "$@"; }
check() { cushim check --json "$@"; }
pasted() { echo "$1" | cushim explain --json --log -; }
cache() { mkdir -p out; printf '%s\n' "$@" >out/CMakeCache.txt; }
# audit FILE FLAGS...: each pair is one entry, in a target of its own unless TARGET is set.
audit() {
  local n=0 entries=
  while (($#)); do
    entries+=",{\"directory\": \"$T\", \"file\": \"$1\", \"command\": \"$GXX $2 -c $1 -o CMakeFiles/${TARGET:-t$((++n))}.dir/$1.o\"}"
    shift 2
  done
  echo "[${entries#,}]" >compile_commands.json
  cushim audit --json -p .
}
)sh";

}  // namespace cushim
