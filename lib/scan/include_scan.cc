#include "lib/scan/include_scan.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

using DirectiveKind = Directive::Kind;

// Any other reserved name may be one of the compiler's own.
constexpr absl::string_view kForeignMacros[] = {
    "_WIN32",      "_WIN64",         "_MSC_VER",      "__APPLE__",  "__MACH__",
    "__ANDROID__", "__FreeBSD__",    "__OpenBSD__",   "__NetBSD__", "__MINGW32__",
    "__CYGWIN__",  "__EMSCRIPTEN__", "__CUDACC_RTC__"};
constexpr absl::string_view kGpuMacros[] = {
    "__CUDACC__",           "__CUDA_ARCH__",       "__CUDA__", "__NVCC__", "__HIPCC__", "__HIP__",
    "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"};

void AddSighting(std::vector<ScanResult::Sighting>& to, ScanResult::Sighting sighting) {
  if (!absl::c_any_of(to, [&](const auto& other) { return other.library == sighting.library; })) {
    to.push_back(std::move(sighting));
  }
}

}  // namespace

void IncludeScanner::UseOrder(const SearchOrder& order) {
  if (order == order_) return;
  order_ = order;
  ++order_number_;
  for (auto& found : found_) found.clear();
  listings_.clear();
  for (const SearchDir& dir : order) listings_.push_back(&cache_.Names(dir.path));
}

IncludeScanner::Node* IncludeScanner::NodeOf(const SourceFile* file) {
  if (file == nullptr) return nullptr;
  const auto [at, added] = nodes_.try_emplace(file, Node{file});
  if (added) {
    for (const size_t macro : file->directives.defined) definers_[macro].push_back(&at->second);
  }
  return &at->second;
}

// The first match in the search order, or with `every`, all of them.
IncludeScanner::Node* IncludeScanner::Search(const std::string& name, bool quoted,
                                             std::vector<Node*>* every) {
  if (IsAbsolute(name)) return NodeOf(cache_.File(name));
  const std::string first = name.substr(0, name.find('/'));
  for (size_t i = 0; i < order_.size(); ++i) {
    if (order_[i].via == Via::kQuote && !quoted) continue;
    if (!absl::StartsWith(first, ".") && !listings_[i]->contains(first)) continue;
    Node* node = NodeOf(cache_.File(JoinPath(order_[i].path, name)));
    if (node == nullptr) continue;
    node->built_in = order_[i].via == Via::kBuiltIn;
    if (every == nullptr) return node;
    every->push_back(node);
  }
  return nullptr;
}

const std::vector<IncludeScanner::Edge>& IncludeScanner::EdgesOf(Node& node) {
  if (std::exchange(node.edges_order, order_number_) == order_number_) return node.edges;
  const std::vector<Directive>& includes = node.file->directives.includes;
  while (node.fixed.size() < includes.size()) {
    const Directive& directive = includes[node.fixed.size()];
    Node* beside = directive.quoted
                       ? NodeOf(cache_.File(JoinPath(Dirname(node.file->path), directive.name)))
                       : nullptr;
    if (beside != nullptr) beside->built_in = node.built_in;
    const bool searched = beside == nullptr && directive.kind != DirectiveKind::kComputed;
    node.fixed.push_back(
        {&directive, beside, searched ? LibraryOfHeader(directive.name) : nullptr});
  }
  node.edges.clear();
  for (Edge edge : node.fixed) {
    const Directive& directive = *edge.directive;
    if (directive.kind == DirectiveKind::kIncludeNext) {
      std::vector<Node*> every;
      Search(directive.name, directive.quoted, &every);
      for (Node* to : every) node.edges.push_back({&directive, to, nullptr});
      continue;
    }
    if (edge.to == nullptr && directive.kind != DirectiveKind::kComputed) {
      const auto [at, added] = found_[directive.quoted ? 1 : 0].try_emplace(directive.name);
      if (added) at->second = Search(directive.name, directive.quoted, nullptr);
      edge.to = at->second;
    }
    node.edges.push_back(edge);
  }
  return node.edges;
}

bool IncludeScanner::MayBeDefined(const std::string& macro) const {
  if (!knows_macros_ || command_defines_.contains(macro) ||
      IsOneOf(macro, {"linux", "unix", "i386", "true"})) {
    return true;
  }
  if (absl::StartsWith(macro, "_") && !absl::c_linear_search(kForeignMacros, macro) &&
      (is_gpu_code_ || !absl::c_linear_search(kGpuMacros, macro))) {
    return true;
  }
  const auto definers = definers_.find(MacroKey(macro));
  return definers != definers_.end() && absl::c_any_of(definers->second, [&](const Node* node) {
           return node->seen == compile_number_;
         });
}

bool IncludeScanner::IsLive(const Node& node, const Directive& directive) const {
  const std::vector<Guard>& guards = node.file->directives.guards;
  for (int at = directive.guard; at >= 0; at = guards[at].enclosing) {
    if (!absl::c_any_of(guards[at].any_of,
                        [&](const std::string& macro) { return MayBeDefined(macro); })) {
      return false;
    }
  }
  return true;
}

ScanResult IncludeScanner::Walk(const std::vector<Node*>& roots, bool heed_guards) {
  ScanResult result;
  ++walk_number_;
  std::vector<Node*> queue;
  const auto visit = [&](Node* node, const Node* parent, int line) {
    if (std::exchange(node->walked, walk_number_) == walk_number_) return;
    node->seen = compile_number_;
    node->parent = parent;
    node->parent_line = line;
    result.opaque = result.opaque || !node->file->readable;
    queue.push_back(node);
  };
  for (Node* root : roots) visit(root, nullptr, 0);
  for (size_t next = 0; next < queue.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    Node& node = *queue[next];
    for (const auto& [directive, to, library] : EdgesOf(node)) {
      const bool is_test = directive->kind == DirectiveKind::kTest;
      const bool is_news = library != nullptr || to == nullptr || to->walked != walk_number_;
      if (!is_news || (heed_guards && !IsLive(node, *directive))) continue;
      if (to != nullptr && !is_test) visit(to, &node, directive->line);
      if (!heed_guards) continue;
      if (directive->kind == DirectiveKind::kComputed) {
        result.opaque = result.opaque || MayBeDefined(directive->name);
      } else if (library != nullptr && to != nullptr && !is_test) {
        AddOnce(result.included, library);
      } else if (library != nullptr) {
        Words chain = {absl::StrCat(node.file->path, ":", directive->line)};
        for (const Node* inner = &node; inner->parent != nullptr; inner = inner->parent) {
          chain.insert(chain.begin(),
                       absl::StrCat(inner->parent->file->path, ":", inner->parent_line));
        }
        AddSighting(is_test ? result.tested : result.missing,
                    {library, directive->name, std::move(chain)});
      } else if (to == nullptr && !is_test && !node.built_in) {
        result.unresolved = Digest({result.unresolved, node.file->path, directive->name});
      }
    }
  }
  return result;
}

ScanResult IncludeScanner::Scan(const Invocation& invocation, const SearchOrder& order,
                                const SourceFile& source) {
  UseOrder(order);
  ++compile_number_;
  command_defines_.clear();
  for (const std::string& define : invocation.defines) {
    command_defines_.insert(define.substr(0, define.find_first_of("=(")));
  }
  const Words arguments = NeutralArguments(invocation);
  is_gpu_code_ = invocation.is_nvcc() || Extension(source.path) == ".cu" ||
                 absl::c_any_of(arguments, [](const std::string& word) {
                   return IsOneOf(word, {"cuda", "hip", "-xcuda", "-xhip"});
                 });
  knows_macros_ = invocation.is_nvcc() ||
                  !(invocation.compiler.traits().is_script || invocation.compiler.is_mpi);
  std::vector<Node*> roots = {NodeOf(&source)};
  bool lacks_forced = false;
  for (const std::string& name : invocation.forced_includes) {
    Node* node = NodeOf(cache_.File(JoinPath(invocation.directory, name)));
    if (node == nullptr) node = Search(name, true, nullptr);
    if (node != nullptr) roots.push_back(node);
    lacks_forced = lacks_forced || node == nullptr;
  }
  // A CUDA compiler includes the runtime's header unasked, and its macros count.
  if (Node* runtime =
          is_gpu_code_ ? Search(std::string(Toolkit().main_header()), false, nullptr) : nullptr) {
    Walk({runtime}, false);
  }
  // The first walk finds every macro that could be defined; the second trusts that list.
  Walk(roots, false);
  ScanResult result = Walk(roots, true);
  result.opaque = result.opaque || lacks_forced;
  if (!result.unresolved.empty()) {
    result.unresolved = Digest({result.unresolved, source.directives.definitions});
  }
  return result;
}

}  // namespace cushim
