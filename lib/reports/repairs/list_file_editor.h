// Puts the fixes of targets into one CMakeLists.txt, where they are sure to run.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/build/cmake/lists.h"
#include "lib/build/cmake/project.h"
#include "lib/finding/finding.h"
#include "lib/util/line_edits.h"
#include "lib/util/text.h"

namespace cushim {

class ListFileEditor {
 public:
  ListFileEditor(const std::string& text, const CMakeProject& project);

  // The line of the first command about `target`. Without one, the line of the first command that
  // may end the file, or else of the last command.
  size_t FirstLineOf(const std::string& target) const;

  // Applies a target's fixes for one library. With `at_end` it leaves the target's own commands
  // alone. Returns the link names that it could do nothing about.
  Words Apply(const std::string& target, const std::string& library,
              const std::vector<CMakeFix>& fixes, bool at_end);

  // Puts the lines after project(), and returns whether the file has one.
  bool AddAfterProject(const Words& lines);

  const LineEdits& edits() const { return edits_; }

 private:
  using Commands = std::vector<const CMakeCommand*>;
  // Commands to insert: the `finds`, and then the `lines` inside if(CONDITION AND ...).
  struct Block {
    Words finds;
    Words conditions;
    Words lines;
  };

  Commands CommandsOf(const std::string& target) const;
  bool Replace(const CMakeFix& fix, const Commands& own);
  void AddLine(const std::string& line, const CMakeFix& fix, Block& block) const;
  size_t ColumnNow(const CMakeCommand::Word& word) const;
  bool MayEndTheFile(const CMakeCommand& command) const;
  void Add(const std::string& target, Block block, const Commands& own);
  void Insert(size_t line, const Block& block, const std::string& indent, bool always_runs);
  std::string IndentOf(const CMakeCommand& command) const;

  std::string text_;
  const CMakeProject& project_;
  std::vector<CMakeCommand> commands_;
  LineEdits edits_;
  Words returning_macros_;                  // The project's macros that hold a return().
  std::map<std::string, size_t> found_at_;  // The line from which on each inserted find has run.
  std::vector<std::pair<CMakeCommand::Word, size_t>> replaced_;  // Each with its new size.
};

}  // namespace cushim
