// Formats a report as JSON.
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <variant>

#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"

namespace cushim {
namespace {

using Json = nlohmann::ordered_json;

// Json::empty() is false for every string, even for "".
bool IsEmptyValue(const Json& value) {
  if (value.is_string()) return value.get_ref<const std::string&>().empty();
  return value.empty();
}

Json ToJson(const Fields& fields) {
  Json object = Json::object();
  for (const auto& [name, field] : fields) {
    Json value = std::visit([](const auto& held) { return Json(held); }, field);
    if (!IsEmptyValue(value)) object[name] = std::move(value);
  }
  return object;
}

Fields ToFields(const Finding& finding) {
  return {{"id", std::string(NameOf(finding.id))},
          {"severity", std::string(Name(finding.severity))},
          {"stage", std::string(Name(finding.stage))},
          {"message", finding.message},
          {"evidence", finding.evidence},
          {"fix", finding.fix},
          {"library", finding.library},
          {"target", finding.place.target},
          {"file", finding.place.file},
          {"header", finding.place.header},
          {"include_chain", finding.place.include_chain}};
}

}  // namespace

std::string FormatJson(const Report& report) {
  Json root = {{"schema", 1}};
  for (const auto& [key, fields] : report.libraries) root["libraries"][key] = ToJson(fields);
  for (const auto& [name, fields] : report.objects) root[name] = ToJson(fields);
  for (const auto& [name, list] : report.lists) {
    root[name] = Json::array();
    for (const Fields& fields : list) root[name].push_back(ToJson(fields));
  }
  root["findings"] = Json::array();
  for (const Finding& finding : report.findings) {
    root["findings"].push_back(ToJson(ToFields(finding)));
  }
  if (!report.hints.empty()) root["hints"] = report.hints;
  // A path need not be UTF-8, and JSON must be.
  return root.dump(/*indent=*/2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace cushim
