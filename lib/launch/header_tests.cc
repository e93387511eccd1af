#include "lib/launch/header_tests.h"

#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/target.h"
#include "lib/command/invocation.h"
#include "lib/command/parents.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/repair/effects.h"
#include "lib/repair/includes.h"
#include "lib/repair/reasons.h"
#include "lib/resolve/link_objects.h"
#include "lib/resolve/neighbours.h"
#include "lib/resolve/resolver.h"
#include "lib/state/build_state.h"
#include "lib/state/output_records.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

using Compiles = std::vector<Compile>;

OutputRecords RecordsOf(const std::string& directory, const os::Environment& env) {
  return {BuildState({directory}, env), env};
}

bool HasChangedTests(const Compile& compile) { return !compile.changed_tests.empty(); }

// `other` is the line of evidence about the file that gets the other answer.
Finding TwoAnswers(const Compile& repaired, const HeaderTest& test, std::string other) {
  std::string library_key;
  if (const Library* library = LibraryOfHeader(test.header))
    library_key = std::string(library->key);
  return {.id = FindingId::kHasInclude,
          .severity = Severity::kError,
          .message = absl::StrCat("a repair would give __has_include(<", test.header,
                                  ">) two answers in one build"),
          .evidence = {absl::StrCat("the test is in ", test.file),
                       absl::StrCat("it is true for ", repaired.source, ", which needs the repair"),
                       std::move(other)},
          .fix = absl::StrCat("rebuild from clean with inject=always (CUSHIM_INJECT=always); or "
                              "after this, for both files: ",
                              repaired.fix),
          .library = library_key,
          .place = {.file = test.file, .header = test.header}};
}

// Whether `compile` lacks a header, and so will get a repair of its own and be checked then. That
// is not so if it has compiled without one and no file has changed since, which can happen because
// g++ 12 silently skips an #include after a false test of the same header.
bool AwaitsRepair(const Compile& compile, const Includes& includes) {
  const int64_t built = os::StatusOf(compile.output).modified;
  const auto is_newer = [&](const std::string& file) {
    return os::StatusOf(file).modified > built;
  };
  return !includes.missing.empty() &&
         (!compile.has_run || absl::c_any_of(includes.files, is_newer));
}

// Looks for a header test that is false for one of `others`, and that a repair has made true.
std::optional<Finding> FindTwoAnswers(const Compiles& repaired, const Compiles& others,
                                      const os::Environment& env) {
  if (repaired.empty()) return std::nullopt;
  IncludeReader reader(env);
  for (const Compile& other : others) {
    const Includes includes = reader.Of(other);
    for (const auto& [test, found] : includes.tests) {
      if (!found.empty()) continue;
      const auto changer = absl::c_find_if(repaired, [&, &test = test](const Compile& compile) {
        return absl::c_linear_search(compile.changed_tests, test);
      });
      if (changer != repaired.end() && !AwaitsRepair(other, includes))
        return TwoAnswers(*changer, test, absl::StrCat("it is false for ", other.source));
    }
  }
  return std::nullopt;
}

// Adds the compiles from the build files whose objects exist but have no record, as when they were
// compiled before the build used cushim.
void AddUnrecorded(const Resolver& resolver, Compiles& compiles) {
  std::set<std::string> recorded;
  for (const Compile& compile : compiles) recorded.insert(compile.output);
  const os::Environment& env = resolver.env();
  const absl::StatusOr<std::vector<CompilerCall>> calls = GeneratedCalls(resolver.build(), env);
  if (!calls.ok()) return;
  for (const CompilerCall& call : *calls) {
    const absl::StatusOr<Invocation> invocation =
        ParseInvocation(call.command, env, call.directory);
    if (!invocation.ok()) continue;
    if (invocation->mode != Mode::kCompile || !invocation->preprocesses()) continue;
    Compile compile = CompileOf(*invocation, invocation->sources[0], Plan(), env);
    compile.has_run = false;
    if (os::IsFile(compile.output) && !recorded.contains(compile.output))
      compiles.push_back(std::move(compile));
  }
}

// Whether the object comes from C, C++, CUDA or the like, and not from assembly or another
// language. A compiler puts the name of the source file first among an object's symbols.
bool IsCompiledFromCFamily(const LinkObject& object) {
  absl::string_view name = absl::StripPrefix(os::SymbolText(object.bytes), {"\0", 1});
  name = name.substr(0, name.find('\0'));
  return IsSourceFile(name) && !absl::EndsWith(name, ".S");
}

bool IsOutputOf(const Compile& compile, const LinkObject& object) {
  if (object.member.empty()) return os::SameFile(compile.output, object.file);
  return Basename(compile.output) == object.member;
}

// True for any plain object, and for a member of an archive that is within the build. An archive
// from elsewhere was not compiled with this project's headers.
bool IsProjectsOwn(const LinkObject& object, const std::string& directory,
                   const os::Environment& env) {
  if (object.member.empty()) return true;
  std::string top = TopMakeDirectory(env);
  if (top.empty()) top = directory;
  return IsWithin(os::RealPath(object.file), top);
}

// An error if a repair has changed a test that is in a header, since the object named `unrecorded`
// may have included that header too. A test in a source file concerns only that file.
std::optional<Finding> DoubtAbout(const std::string& unrecorded, const Compiles& repaired) {
  for (const Compile& compile : repaired) {
    for (const HeaderTest& test : compile.changed_tests) {
      if (IsSourceFile(test.file)) continue;
      return TwoAnswers(
          compile, test,
          absl::StrCat("it may be false for ", unrecorded,
                       ", which was compiled without cushim; a clean rebuild would show"));
    }
  }
  return std::nullopt;
}

// Reports if a repair has given two of the linked objects different answers to one __has_include.
// Outside CMake only the link shows which objects belong together, and which of them were compiled
// without cushim. `own` are the compiles that the link command makes itself.
std::optional<Finding> CheckLink(CommandLookup& lookup, const Compiles& own) {
  const os::Environment& env = lookup.resolver().env();
  const std::string& directory = lookup.invocation().directory;
  Words dirs = NeighbourDirectories(lookup);
  AddOnce(dirs, directory);
  const auto holds_changes = [&](const std::string& dir) {
    return !RecordsOf(dir, env).LoadCompilesWithChangedTests().empty();
  };
  // The objects are read only if some repair nearby has changed a test.
  if (absl::c_none_of(own, HasChangedTests) && absl::c_none_of(dirs, holds_changes))
    return std::nullopt;

  Compiles recorded;
  for (const std::string& dir : dirs) Append(recorded, RecordsOf(dir, env).LoadCompiles());
  Compiles linked = own;
  std::string unrecorded;
  ForEachObject(lookup.InputFiles(), [&](const LinkObject& object) {
    const size_t before = linked.size();
    for (const Compile& compile : recorded) {
      if (IsOutputOf(compile, object)) linked.push_back(compile);
    }
    const bool has_record = linked.size() > before;
    if (!has_record && IsProjectsOwn(object, directory, env) && IsCompiledFromCFamily(object))
      unrecorded = object.name();
  });
  Compiles repaired;
  absl::c_copy_if(linked, std::back_inserter(repaired), HasChangedTests);
  if (std::optional<Finding> finding = FindTwoAnswers(repaired, linked, env)) return finding;
  if (unrecorded.empty()) return std::nullopt;
  return DoubtAbout(unrecorded, repaired);
}

// The directories of a recursive make share the records of the top one.
OutputRecords RecordsOfWholeBuild(const Resolver& resolver) {
  if (resolver.build().is_cmake) return resolver.records();
  const std::string top = TopMakeDirectory(resolver.env());
  if (top.empty()) return resolver.records();
  return RecordsOf(top, resolver.env());
}

}  // namespace

std::optional<Finding> CheckHeaderTests(CommandLookup& lookup, const Plan& plan,
                                        const std::vector<HeaderTest>& changed) {
  const Invocation& invocation = lookup.invocation();
  const Resolver& resolver = lookup.resolver();
  const os::Environment& env = resolver.env();
  if (invocation.mode != Mode::kCompile && !invocation.links()) return std::nullopt;
  Compiles own;
  for (const std::string& source : invocation.sources) {
    Compile& compile = own.emplace_back(CompileOf(invocation, source, plan, env));
    compile.changed_tests = changed;
    if (changed.empty()) continue;
    const Addition& addition = plan.additions[0];
    compile.fix =
        PermanentFix(addition, {resolver.build(), env, TargetOf(invocation), &invocation}).text;
  }
  if (invocation.links()) {
    // A CMake build is checked at each compile, since its build files list all the others.
    if (resolver.build().is_cmake) return std::nullopt;
    return CheckLink(lookup, own);
  }

  std::erase_if(own, [](const Compile& compile) { return !os::IsFile(compile.output); });
  if (own.empty()) return std::nullopt;
  OutputRecords records = RecordsOfWholeBuild(resolver);
  for (const Compile& compile : own) records.SaveCompile(compile);
  // First, whether an earlier repair has made a test true that is false for this command.
  const Compiles repaired = records.LoadCompilesWithChangedTests();
  if (std::optional<Finding> finding = FindTwoAnswers(repaired, own, env)) return finding;
  // Then, whether this command's repair has made a test true that is false for another compile.
  if (changed.empty()) return std::nullopt;
  Compiles others = records.LoadCompiles();
  AddUnrecorded(resolver, others);
  return FindTwoAnswers(own, others, env);
}

}  // namespace cushim
