// The parts of the cache's key that need no compiler.
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "lib/cache/entry.h"
#include "lib/cache/file_inputs.h"
#include "lib/cache/local_records.h"
#include "lib/cache/movable_directories.h"
#include "lib/cache/preprocessed.h"
#include "lib/cache/source_survey.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/os/name_watch.h"
#include "lib/state/snapshot.h"
#include "lib/util/digest.h"
#include "lib/util/record.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

TEST(MovableDirectories, OnlyAWholeDirectoryAtTheStartOfAPathIsReplaced) {
  MovableDirectories one;
  one.AddBase("/src", "/src/a/build", "", {});
  MovableDirectories two;
  two.AddBase("/src", "/src/b/build", "", {});
  EXPECT_EQ(
      two.Restore(one.Abstract("/src/a/x.h:1 \x1b[01m\x1b[K/src/a/build '/src/ab' /usr/src/a/y.h")),
      "/src/b/x.h:1 \x1b[01m\x1b[K/src/b/build '/src/ab' /usr/src/a/y.h");
}

TEST(MovableDirectories, APythonEnvironmentBelowBaseDirCountsByNoName) {
  const auto abstract = [](const std::string& headers) {
    MovableDirectories movable;
    movable.AddBase("/src", "/src/a", "/src/a/k.cu", {headers});
    return movable.Abstract(headers);
  };
  EXPECT_EQ(abstract("/src/one/lib/python3.11/h"), abstract("/src/two/lib/python3.11/h"));
  EXPECT_NE(abstract("/opt/one/lib/python3.11/h"), abstract("/opt/two/lib/python3.11/h"));
}

Preprocessed ReadInPieces(const std::string& text, size_t size = 3) {
  const MovableDirectories movable;
  PreprocessedReader reader(movable);
  for (size_t at = 0; at < text.size(); at += size) reader.Add(text.substr(at, size));
  return reader.Finish();
}

TEST(PreprocessedText, ShowsFilesLinesAndLookups) {
  const std::string text =
      "# 1 \"d/a.c\"\n#include \"b.h\"\n# 1 \"d/b.h\" 1\n\nint b;\n#include_next <c.h>\n# 2 "
      "\"d/a.c\" 2\nint a;\n";
  const Preprocessed read = ReadInPieces(text);
  EXPECT_EQ(read.digest, ReadInPieces(text, 1000).digest);
  EXPECT_EQ(read.files, (std::set<std::string>{"d/a.c", "d/b.h"}));
  EXPECT_TRUE(read.lookups == (std::set<HeaderLookup>{{"b.h", "d"}, {"c.h", ""}}));
}

TEST(PreprocessedText, ALineThatLooksLikeAMarkerCountsWhole) {
  const auto digest = [](const std::string& line) {
    return ReadInPieces("# 1 \"a.c\"\nR\"(\n" + line + "\n)\"\n").digest;
  };
  EXPECT_NE(digest("# 1. Run \"make\" first"), digest("# 1. Type \"make\" first"));
  EXPECT_NE(digest("# 1 \"<built-in>\""), digest("# 2 \"<built-in>\""));
  EXPECT_NE(digest("# 1 \"a//\""), digest("# 1 \"b//\""));
}

TEST(PreprocessedText, IsNotUnderstoodUnlessItStartsWithAMarker) {
  EXPECT_TRUE(ReadInPieces("{P:a.c}# 1 \"a.c\"\n# 2 \"a.c\"\n").has_stray_text);
  EXPECT_FALSE(ReadInPieces("# 1 \"a.c\"\nint a;\n").has_stray_text);
}

TEST(PreprocessedText, TellsAnAssemblersFileFromAMember) {
  EXPECT_TRUE(ReadInPieces("# 1 \"a.c\"\nasm(\".inc\"\n  \"BIN x\");\n").has_assembler_input);
  EXPECT_TRUE(ReadInPieces("# 1 \"a.S\"\n.include \"x\"\n").has_assembler_input);
  EXPECT_FALSE(ReadInPieces("# 1 \"a.c\"\nset.include(x); y = a.includes;\n").has_assembler_input);
}

// The names that `text` tests for, or "?" if they cannot all be known.
std::string TestsIn(const std::string& text) {
  SourceSurvey survey({"BY_OPTION=1"});
  survey.Add("a.h", text);
  const SourceSurvey::HeaderTests tests = survey.FindHeaderTests();
  if (!tests.is_complete) return "?";
  std::string names;
  for (const HeaderLookup& lookup : tests.lookups) absl::StrAppend(&names, lookup.name, " ");
  return names;
}

TEST(SourceSurvey, HeaderTestsAreKnownOnlyIfWrittenOut) {
  EXPECT_EQ(
      TestsIn("#if defined(__has_include) && \\\n __has_include( <a> ) // __has_include(X)\n"),
      "a ");
  EXPECT_EQ(TestsIn("#if HAS(\"b\")\n#define HAS(x) __has_include(x)\n#ifdef __has_include\n"),
            "b ");
  EXPECT_EQ(TestsIn("#define HAS_A __has_include(<a>)\n#if HAS_A\n"), "a ");
  EXPECT_EQ(TestsIn("#if __has_include(NAME)\n"), "?");
  EXPECT_EQ(TestsIn("#define HAS(x) __has_include(<x.h>)\n#if HAS(a)\n"), "?");
  EXPECT_EQ(TestsIn("#define HAS __has_include\n#if HAS(<a>)\n"), "a ");
  for (const char* operand : {"<BY_OPTION.h>", "<linux/a.h>"})
    EXPECT_EQ(TestsIn(absl::StrCat("#define HAS(x) __has_include(x)\n#if HAS(", operand, ")")),
              "?");
  EXPECT_EQ(TestsIn("#define HAS(x) __has_include(SUB(x))\n#if HAS(<a>)\n"), "?");
  EXPECT_EQ(TestsIn("#if JOIN(__has_, include)(<a>)\n"), "a ");
}

TEST(SourceSurvey, AMacroIsMentionedOnlyByItsWholeName) {
  SourceSurvey survey({"A=1", "B(x)=x", "SPLIT", "PART"});
  survey.Add("a.h", "// A\nB(1) SPL\\\nIT PARTS");
  EXPECT_THAT(survey.unmentioned(), ElementsAre("PART"));
}

using CacheFiles = Sandbox;

TEST_F(CacheFiles, ADirectoryIsTemporaryOnlyWhereItsToolMakesIt) {
  const Words temporary = {"tmp/pip-build-env-abcd_123", "uv/builds-v0/.tmpAbCd12",
                           "tmp/tmpabcd1234", "uv/git-v0/checkouts/0123/abcd"};
  const Words others = {"home/pip-build-env-abcd_123", "tmp/pip-build-env-mine", "tmp/tmpzzzz1234",
                        "home/builds-v0/.tmpAbCd12", "home/sdists-v1/x/src"};
  Write("uv/CACHEDIR.TAG", "");
  Write("tmp/tmpabcd1234/wheel/platlib/a", "");
  for (const Words* dirs : {&temporary, &others}) {
    for (const std::string& dir : *dirs) {
      Write(dir + "/build/a.h", "");
      MovableDirectories movable;
      movable.AddTemporary({"-I" + Path(dir + "/build")}, env_);
      EXPECT_EQ(movable.temporary(), dirs == &temporary ? Words{Path(dir)} : Words()) << dir;
    }
  }
}

class SearchedFiles : public Sandbox {
 protected:
  // Whether a record that is made before `change` still holds after it.
  bool HoldsAfter(const std::string& change) const {
    FileInputs inputs;
    inputs.Search({{"sub/h.h"}, {"twin.h"}}, {.angled = {Path("a"), Path("b"), Path("absent")}});
    inputs.Complete();
    Record record;
    inputs.AppendTo(record);
    Passes(change);
    return FileInputs::From(record).Refresh() != Snapshot::Change::kChanged;
  }
};

TEST_F(SearchedFiles, OnlyANameThatIsLookedForMatters) {
  Write("a/other.h", "");
  Write("b/sub/h.h", "h");
  EXPECT_TRUE(HoldsAfter("touch a/new.h b/sub/h.h b/sub/new.h"));
  EXPECT_FALSE(HoldsAfter("mkdir a/sub"));
  EXPECT_FALSE(HoldsAfter("ln -s later a/sub/h.h"));
  EXPECT_FALSE(HoldsAfter("touch a/sub/later"));
  EXPECT_FALSE(HoldsAfter("mkdir absent"));
}

TEST_F(SearchedFiles, ASymlinkCountsThoughItLeadsToTheSameFile) {
  Write("one/h.h", "h");
  Passes("mkdir -p two b/sub; ln one/h.h two; ln -s one current; ln -s $T/current/h.h b/sub");
  EXPECT_FALSE(HoldsAfter("ln -sfn two current"));
}

TEST_F(SearchedFiles, TheTimesOfTwoFilesWithTheSameBytesCount) {
  Write("a/twin.h", "#pragma once");
  Passes("mkdir b; cp -p a/twin.h b");
  EXPECT_TRUE(HoldsAfter("touch -d 2020-01-01 a/twin.h b/twin.h"));
  EXPECT_FALSE(HoldsAfter("touch b/twin.h"));
}

TEST_F(CacheFiles, AWatchTellsOneNameFromAnotherAndCountsWrites) {
  os::NameWatch watch({root()});
  watch.CountWritesIn(root());
  Passes("touch a; rm a; echo >b; echo >>b");
  const os::NameWatch::Events events = watch.Stop().value();
  EXPECT_TRUE(events.added_or_removed.contains("a"));
  EXPECT_FALSE(events.added_or_removed.contains("home"));
  EXPECT_EQ(events.written.count("b"), 2);
}

TEST_F(CacheFiles, AnEntryGivesItsFilesBackUnlessItIsDamaged) {
  Write("a.o", "object");
  Write("a.dwo", "side");
  ASSERT_TRUE(CacheEntry{.errors = "a\nb"}.Pack({Path("a.o"), Path("a.dwo")}, Path("entry")).ok());
  const CacheEntry entry = CacheEntry::Open(Path("entry")).value();
  ASSERT_TRUE(entry.Unpack(Path("entry"), {Path("b.o"), Path("b.dwo")}).ok());
  EXPECT_EQ(Read("b.o") + Read("b.dwo") + entry.errors, "objectsidea\nb");
  Passes("truncate -s -1 entry");
  EXPECT_FALSE(CacheEntry::Open(Path("entry")).ok());
}

TEST_F(CacheFiles, LocalRecordsStayWithinTheirRoom) {
  std::string noise;
  for (int i = 0; i < 40000; ++i) noise += DigestOfBytes(absl::StrCat(i));
  for (int i = 0; i < 20; ++i) SaveLocalRecord(absl::StrCat("ab", i), {{"text", noise}}, env_);
  EXPECT_EQ(LoadLocalRecord("ab19", env_), (Record{{"text", noise}}));
  EXPECT_LE(LeadingNumber(Passes("du -sk home/.cache/cushim/inputs/ab").out), 4096 + 4);
}

}  // namespace
}  // namespace cushim
