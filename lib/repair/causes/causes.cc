#include "lib/repair/causes/causes.h"

#include <re2/set.h>  // keep

#include <memory>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/finding/id.h"
#include "lib/repair/causes/elsewhere.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

constexpr size_t kMostSightingsOfARow = 64;
constexpr size_t kLongestQuote = 200;

// All the patterns as one automaton, so that a line is read once however long the table is.
class CauseMatcher {
 public:
  CauseMatcher() : set_(RE2::Options(RE2::Latin1), RE2::UNANCHORED) {
    for (size_t row = 0; row < Causes().size(); ++row) {
      if (Causes()[row].pattern == nullptr) continue;
      if (set_.Add(Causes()[row].pattern, nullptr) >= 0) rows_.push_back(row);
    }
    set_.Compile();
    patterns_.resize(Causes().size());
  }

  std::vector<std::pair<size_t, Sighting>> Match(absl::string_view line) {
    const re2::StringPiece text(line.data(), line.size());
    std::vector<int> hits;
    set_.Match(text, &hits);
    std::vector<std::pair<size_t, Sighting>> found;
    for (const int hit : hits) {
      const size_t row = rows_[hit];
      if (!patterns_[row])
        patterns_[row] = std::make_unique<RE2>(Causes()[row].pattern, RE2::Latin1);
      std::vector<re2::StringPiece> groups(patterns_[row]->NumberOfCapturingGroups() + 1);
      patterns_[row]->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), groups.size());
      Sighting sighting = {.line = std::string(line.substr(0, 4096))};
      for (size_t i = 1; i < groups.size(); ++i) {
        if (!groups[i].empty()) sighting.values.emplace_back(groups[i].data(), groups[i].size());
      }
      found.emplace_back(row, std::move(sighting));
    }
    return found;
  }

 private:
  RE2::Set set_;
  std::vector<size_t> rows_;
  std::vector<std::unique_ptr<RE2>> patterns_;
};

Explanation ExplainRow(const Cause& cause, const Sighting& sighting, Scene& scene) {
  Explanation finding = cause.explain(sighting, scene);
  const std::string caveat = scene.TakeCaveat();
  if (!finding) return finding;
  finding->id = cause.id;
  finding->stage = cause.stage;
  finding->severity = Severity::kError;
  finding->occasion = finding->message;
  std::erase(finding->evidence, "");
  if (!caveat.empty()) finding->evidence.push_back(caveat);
  if (scene.log() != nullptr) {
    const std::string& line = sighting.line;
    finding->evidence.insert(finding->evidence.begin(),
                             absl::StrCat("in the log: ", line.substr(0, kLongestQuote),
                                          line.size() > kLongestQuote ? "..." : ""));
  }
  return finding;
}

Findings PredictIn(Scene& scene) {
  Findings findings;
  for (const Cause& cause : Causes()) {
    if (cause.predict == nullptr) continue;
    for (const Sighting& sighting : cause.predict(scene)) {
      if (Explanation finding = ExplainRow(cause, sighting, scene)) AddOnce(findings, *finding);
    }
  }
  return findings;
}

}  // namespace

void CauseScanner::AddLine(absl::string_view line) {
  static thread_local CauseMatcher matcher;
  for (auto& [row, sighting] : matcher.Match(line)) {
    // The words of this row are common, and most of what configure steps miss is no concern here.
    if (Causes()[row].id == FindingId::kConfigureMissed &&
        LibraryCalled(sighting.value()) == nullptr)
      continue;
    std::vector<Sighting>& kept = sightings_[row];
    const Words& values = sighting.values;
    const auto same =
        absl::c_find_if(kept, [&](const Sighting& other) { return other.values == values; });
    if (same == kept.end()) {
      if (kept.size() < kMostSightingsOfARow) kept.push_back(std::move(sighting));
    } else if (absl::StartsWith(sighting.line, same->line)) {
      *same = std::move(sighting);  // More of a wrapped message.
    }
  }
}

Findings CauseScanner::Explain(Scene& scene, size_t at_most) const {
  Findings findings;
  Words explained;
  for (const auto& [row, sightings] : sightings_) {
    for (const Sighting& sighting : sightings) {
      if (findings.size() == at_most) return findings;
      if (absl::c_linear_search(explained, sighting.line)) continue;
      Explanation finding = ExplainRow(Causes()[row], sighting, scene);
      if (!finding) continue;
      explained.push_back(sighting.line);
      // One cause shows in many lines, and a compiler that ran is not missing.
      const bool is_news = absl::c_none_of(findings, [&](const Finding& other) {
        return (other.id == finding->id && other.library == finding->library) ||
               finding->id == FindingId::kNoNvcc;
      });
      if (is_news) findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

std::optional<Finding> CauseOfFailure(absl::string_view diagnostics, const Invocation& invocation,
                                      Resolver& resolver) {
  if (invocation.is_hip) return std::nullopt;
  static const re2::LazyRE2 kNoError = {R"(^\d* *\| |: (?:warning|note|remark)[ :])", RE2::Latin1};
  CauseScanner scanner;
  const std::string plain = WithoutEscapes(diagnostics);
  for (absl::string_view line : absl::StrSplit(plain, '\n', absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    if (!RE2::PartialMatch({line.data(), line.size()}, *kNoError)) scanner.AddLine(line);
  }
  Scene scene(resolver, &invocation);
  // What a configure step or a program prints can reach a compiler's output only as a quotation.
  for (Finding& finding : scanner.Explain(scene)) {
    const bool of_command = finding.stage == Stage::kCompile || finding.stage == Stage::kLink ||
                            (finding.stage == Stage::kLoad && invocation.links() &&
                             absl::StrContains(plain, "undefined reference"));
    if (!of_command) continue;
    if (finding.stage == Stage::kLoad) finding.stage = Stage::kLink;
    return std::move(finding);
  }
  return std::nullopt;
}

Findings PredictCauses(const Invocation& invocation, Resolver& resolver) {
  Scene scene(resolver, &invocation);
  return PredictIn(scene);
}

Findings PredictCauses(Resolver& resolver) {
  Scene scene(resolver);
  return PredictIn(scene);
}

std::optional<Finding> CauseOfLine(absl::string_view line, Resolver& resolver) {
  CauseScanner scanner;
  scanner.AddLine(line);
  Scene scene(resolver);
  Findings findings = scanner.Explain(scene, 1);
  return findings.empty() ? std::nullopt : std::optional(std::move(findings[0]));
}

}  // namespace cushim
