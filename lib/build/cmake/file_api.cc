#include "lib/build/cmake/file_api.h"

#include <exception>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using Json = nlohmann::json;

class ReplyReader {
 public:
  explicit ReplyReader(std::string dir) : dir_(std::move(dir)) {}

  // Throws where the reply has the wrong shape.
  std::vector<TargetModel> Read(const std::string& index_file) {
    std::vector<TargetModel> targets;
    const Json index = Load(index_file);
    for (const Json& object : index.at("objects")) {
      if (object.at("kind") != "codemodel") continue;
      const Json model = Load(object.at("jsonFile"));
      const Json& listed = model.at("configurations").at(0).at("targets");
      for (const Json& target : listed) names_[target.at("id")] = target.at("name");
      for (const Json& target : listed) targets.push_back(ReadTarget(Load(target.at("jsonFile"))));
    }
    return targets;
  }

  const std::string& current_file() const { return current_file_; }

 private:
  Json Load(const std::string& name) {
    current_file_ = JoinPath(dir_, name);
    const absl::StatusOr<std::string> text = os::ReadFile(current_file_);
    if (!text.ok()) throw std::runtime_error(std::string(text.status().message()));
    return Json::parse(*text);
  }

  // The "FILE:LINE" of the command that gave `target` this item; empty if CMake does not say.
  static std::string Place(const Json& target, const Json& item) {
    if (!item.contains("backtrace")) return "";
    const Json& graph = target.at("backtraceGraph");
    const Json& node = graph.at("nodes").at(item.at("backtrace").get<size_t>());
    std::string file = graph.at("files").at(node.at("file").get<size_t>());
    if (!node.contains("line")) return file;
    return absl::StrCat(file, ":", node.at("line").get<int>());
  }

  TargetModel ReadTarget(const Json& target) {
    TargetModel model = {.name = target.at("name")};
    for (const Json& group : target.value("compileGroups", Json::array())) {
      for (const Json& include : group.value("includes", Json::array())) {
        model.includes.push_back({include.at("path"), Place(target, include)});
      }
    }
    for (const Json& dependency : target.value("dependencies", Json::array())) {
      model.dependencies.push_back(names_[dependency.at("id")]);
    }
    return model;
  }

  std::string dir_;
  std::string current_file_;
  std::map<std::string, std::string> names_;  // Of the targets, by their ids.
};

}  // namespace

absl::StatusOr<std::vector<TargetModel>> ReadFileApi(const std::string& build_dir) {
  const std::string dir = JoinPath(build_dir, ".cmake/api/v1/reply");
  const Words indexes = os::Glob(dir, "index-*.json");
  ReplyReader reader(dir);
  try {
    std::vector<TargetModel> targets;
    // An index's name holds its time, so the last one is the newest.
    if (!indexes.empty()) targets = reader.Read(indexes.back());
    if (targets.empty()) return absl::NotFoundError("no file API reply");
    return targets;
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat(reader.current_file(), ": ", error.what()));
  }
}

std::string FileApiCommand(const std::string& build_dir) {
  const std::string query = JoinPath(build_dir, ".cmake/api/v1/query");
  return absl::StrCat(ShellJoin({"mkdir", "-p", query}), " && ",
                      ShellJoin({"touch", JoinPath(query, "codemodel-v2")}), " && ",
                      ShellJoin({"cmake", build_dir}));
}

}  // namespace cushim
