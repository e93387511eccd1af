// A change to a build, before and after a build system has put it into its own words.
#pragma once

#include <string>

#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Where the command that needs a fix came from.
struct FixSite {
  const Build& build;
  const os::Environment& env;
  std::string target;                      // May be empty.
  const Invocation* invocation = nullptr;  // Null if the command is not at hand.
  bool is_nvcc = invocation != nullptr && invocation->is_nvcc();
};

struct Fix {
  std::string text;
  CMakeFix cmake;  // Empty unless the text is CMake's commands.

  void GiveTo(Finding& finding) const {
    finding.fix = text;
    finding.cmake = cmake;
  }
};

// One change of flags or tools, as each build system would spell it. BuildSystem::Phrase picks one.
struct Change {
  Words cmake;  // Options. Without any, `flags` goes into the project's CMake files.
  Words meson;
  std::string setuptools;         // A whole instruction. Without one, `flags` goes into setup.py.
  std::string flags;              // What to do to the command: "add -fPIC".
  bool changes_compiler = false;  // CMake records its compilers once, outside its cache.
};

// The files of one install that a link lacks.
struct LinkChange {
  const Install& install;
  Words dropped_names;  // The -l names that give way to the files.
  Words shared;
  Words archives;
  bool is_for_dependency = false;     // Only another library on the link needs the files.
  bool lacks_only_directory = false;  // With -L, the names would find the files.

  bool needs_run_path() const;
  // The words that link the files.
  Words WordsForHostCompiler() const;
  Words WordsForNvcc() const;
  Words WordsFor(const FixSite& site) const;
  // "drop -lcudnn and "; empty if no name gives way.
  std::string DropNamesAnd() const;
};

// The words that give a link this run path, whichever compiler runs it.
Words RunPathWords(const std::string& dir);

// The advice for a `dir` with one of the `characters`, which `tool` cannot be given; else empty.
std::string PathObstacle(const std::string& dir, absl::string_view characters,
                         absl::string_view tool);

// A string as Python and Meson both write it.
std::string QuoteInPython(absl::string_view text);

}  // namespace cushim
