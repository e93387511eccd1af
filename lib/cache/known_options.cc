#include "lib/cache/known_options.h"

#include <map>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace cushim {
namespace {

// In these lists, "-x*" stands for each word that starts with -x, and "-x:" takes the next word as
// its value. The first row that matches decides.
struct OptionRow {
  Effect effect;
  absl::string_view options;
};

// The options of gcc, clang and nvcc count through the steps that they lead to. With these, the
// driver also writes a file, or prints something that differs on every run.
constexpr OptionRow kDriverRows[] = {
    {Effect::kRefused,
     "-v --verbose -time* --time* -save-temps* --save-temps* -keep --keep -objtemp "
     "--objdir-as-tempdir -fdevice-time-trace* --fdevice-time-trace* -MJ* -gen-cdb* "
     "-gen-reproducer* -fproc-stat-report* -ccc-print* -fcompare-debug*"}};

constexpr OptionRow kPreprocessorRows[] = {
    {Effect::kMacro, "-D: -U:"},
    {Effect::kSearch,
     "-I: -isystem: -iquote: -idirafter: -iwithprefix: -iwithprefixbefore: -include: -imacros:"},
    {Effect::kNaming, "-o: -MT: -MP"}};

// gcc's cc1 and cc1plus make up the names of some files that they read and write, so each of their
// options must be known. steps.cc accepts any that gcc's help lists as an optimization or a
// language option, unless it is refused here. The plain -f options are those of `gcc --help=common`
// that touch no file.
constexpr OptionRow kGccProperRows[] = {
    {Effect::kRefused,
     "-fbranch-probabilities -fdebug-cpp -fdeps* -fdirectives-only -fdump* -flang-info* -fmodule-* "
     "-fmodules* -fopt-info* -fpreprocessed -frepo -fsave-optimization-record -fstats "
     "-fsearch-include-path* -fdiagnostics-format=json-file -fdiagnostics-format=sarif*"},
    {Effect::kNaming,
     "-MD: -MMD: -MF: -MQ: -dumpdir: -dumpbase: -dumpbase-ext: -auxbase: -auxbase-strip:"},
    {Effect::kColour, "-fdiagnostics-color* -fno-diagnostics-color"},
    {Effect::kEmbedsMacros, "-g3 -ggdb3 -gstabs3 -fpch-deps"},
    {Effect::kEmbedsSources, "-fno-diagnostics-show-line-numbers"},
    {Effect::kRecordsOwnPath,
     "--output-pch=: --output-pch: --output-pch=* -ftest-coverage -fprofile-arcs "
     "-fprofile-generate* -fprofile-abs-path -gsplit-dwarf -fstack-usage -frecord-gcc-switches "
     "-fverbose-asm"},
    {Effect::kPlain, "-g0 -gz* -gno-* -gcolumn-info -gstrict-dwarf -grecord-gcc-switches"},
    {Effect::kDebug, "-g*"},
    {Effect::kPlain,
     "-W* -w -O* -m* --param: --param=* -std=* -ansi -pedantic* -A: -D* -U* -E -quiet -p -undef "
     "-nostdinc* -trigraphs -lang-asm -imultiarch: -imultilib: -iprefix: -isysroot: -fno-* "
     "-fPIC -fPIE -fpic -fpie -fabi-version=* -fanalyzer* -fasan-shadow-offset=* -fcall-saved-* "
     "-fcall-used-* -fcanon-prefix-map -fcf-protection* -fcheck-new -fchecking* -fcommon "
     "-fdata-sections -fdebug-prefix-map=* -fdebug-types-section -fdevirtualize* "
     "-fdiagnostics-column-* -fdiagnostics-escape-format=* -fdiagnostics-format=* "
     "-fdiagnostics-minimum-margin-width=* -fdiagnostics-parseable-fixits -fdiagnostics-path-* "
     "-fdiagnostics-plain-output -fdiagnostics-show-* -fdiagnostics-text-art-charset=* "
     "-fdiagnostics-urls=* -fdwarf2-cfi-asm -feliminate-* -femit-class-debug-always "
     "-ffat-lto-objects -ffile-prefix-map=* -ffixed-* -fforce-addr -ffunction-sections -fgnu-tm "
     "-fgnu-unique -fhardened -fident -finhibit-size-directive -finline* -finstrument-functions* "
     "-fipa-* -fkeep-* -flarge-source-files -fleading-underscore -floop-* -flto -flto=* "
     "-flto-compression-level=* -flto-odr-type-merging -flto-partition=* -fmax-errors=* -fmerge-* "
     "-fmessage-length=* -foffload* -fpcc-struct-return -fpermitted-flt-eval-methods=* "
     "-fprofile -fprofile-correction -fprofile-dir=* -fprofile-exclude-files=* "
     "-fprofile-filter-files=* -fprofile-info-section* -fprofile-prefix-* -fprofile-reproducible=* "
     "-fprofile-update=* -fprofile-values -frandom-seed* -freport-bug -fsanitize* -fshow-column "
     "-fsplit-stack -fstack-check -fstack-limit* -fstrength-reduce -fstrict-* -fsync-libcalls "
     "-ftabstop=* -ftls-model=* -ftrampoline* -ftree-* -funit-at-a-time "
     "-funsafe-loop-optimizations -fuse-ld=* -fuse-linker-plugin -fvect-cost-model -fvisibility* "
     "-fwhole-program -fzero-* -fdiagnostics-generate-patch -fira-verbose=* -H -C -CC "
     // `gcc --help` would vouch for the rest too, but they are too common to ask it each time.
     "-fasynchronous-unwind-tables -fdelete-null-pointer-checks -fexceptions -ffast-math "
     "-fomit-frame-pointer -fopenmp -fpermissive -fstack-clash-protection -fstack-protector* "
     "-ftemplate-* -fworking-directory -fwrapv"}};

// The steps below name the files that they use in their arguments, but for the refused options.
constexpr OptionRow kClangProperRows[] = {
    {Effect::kRefused,
     "-load -plugin* -add-plugin -fpass-plugin* -fmodules -fmodules-ts -fmodule-file* "
     "-fmodule-map* -fmodule-output* -fprebuilt-* -emit-module* -emit-reduced-module* "
     "-ivfsoverlay* -vfsoverlay* -remap-file -chain-include -ftime-* -print-stats -stats-file* "
     "-fthinlto-index* -opt-record-file -serialize-diagnostic-file -header-include-file "
     "-diagnostic-log-file -fthin-link-bitcode* -analyze -verify* -fixit* -v @*"},
    {Effect::kNaming,
     "-dependency-file: -sys-header-deps -fdebug-compilation-dir=* -fdebug-compilation-dir: "
     "-fcoverage-compilation-dir=* -object-file-name=* -cuid=*"},
    {Effect::kColour, "-fcolor-diagnostics -fansi-escape-codes"},
    {Effect::kEmbedsMacros, "-debug-info-macro"},
    {Effect::kDebug, "-debug-info-kind=*"},
    {Effect::kRecordsOwnPath,
     "-emit-pch -ftest-coverage -fprofile-arcs -coverage-notes-file: -coverage-notes-file=* "
     "-coverage-data-file: -coverage-data-file=* -fcoverage-mapping -split-dwarf-file: "
     "-split-dwarf-output: -stack-usage-file: -fprofile-instrument-path=*"},
    {Effect::kRelocatable, "-fgpu-rdc"},
    {Effect::kPlain, "-W* -x: -main-file-name:"}};

constexpr OptionRow kAssemblerRows[] = {
    {Effect::kRefused, "-a -a=* -ac* -ad* -ag* -ah* -al* -am* -an* -as* --statistics --MD* @*"},
    {Effect::kSearch, "-I:"},
    {Effect::kNaming, "-o:"},
    {Effect::kDebug, "--gdwarf* -g"}};

// cudafe++, cicc, ptxas and fatbinary.
constexpr OptionRow kNvidiaToolRows[] = {
    {Effect::kRefused, "--options-file* -optf* --fdevice-time-trace* -fdevice-time-trace*"},
    {Effect::kNaming, "--orig_src_path_name:"},
    {Effect::kEmbedsSources,
     "-g --device-debug -lineinfo -generate-line-info --generate-line-info -show-src"},
    {Effect::kRelocatable, "--device-c"}};

struct OptionPattern {
  absl::string_view name;
  Effect effect = Effect::kUnlisted;
  bool is_prefix = false;
  bool takes_value = false;
};

std::vector<OptionPattern> PatternsIn(std::initializer_list<std::span<const OptionRow>> tables) {
  std::vector<OptionPattern> patterns;
  for (const std::span<const OptionRow> rows : tables) {
    for (const OptionRow& row : rows) {
      for (absl::string_view name : absl::StrSplit(row.options, ' ')) {
        const bool is_prefix = absl::ConsumeSuffix(&name, "*");
        const bool takes_value = absl::ConsumeSuffix(&name, ":");
        patterns.push_back({name, row.effect, is_prefix, takes_value});
      }
    }
  }
  return patterns;
}

// The first pattern that matches `word`, or else one with the effect kUnlisted.
OptionPattern PatternFor(Tool tool, absl::string_view word) {
  static const auto& patterns = *new std::map<Tool, std::vector<OptionPattern>>{
      {Tool::kDriver, PatternsIn({kDriverRows})},
      {Tool::kGccProper, PatternsIn({kPreprocessorRows, kGccProperRows})},
      {Tool::kClangProper, PatternsIn({kPreprocessorRows, kClangProperRows})},
      {Tool::kAssembler, PatternsIn({kAssemblerRows})},
      {Tool::kNvidiaTool, PatternsIn({kNvidiaToolRows})}};
  for (const OptionPattern& pattern : patterns.at(tool)) {
    if (word == pattern.name || (pattern.is_prefix && absl::StartsWith(word, pattern.name)))
      return pattern;
  }
  return {};
}

}  // namespace

StepOptions ClassifyOptions(Tool tool, const Words& arguments) {
  StepOptions options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const OptionPattern pattern = PatternFor(tool, arguments[i]);
    options.push_back({pattern.effect, {arguments[i]}});
    if (pattern.takes_value && i + 1 < arguments.size())
      options.back().words.push_back(arguments[++i]);
  }
  return options;
}

}  // namespace cushim
