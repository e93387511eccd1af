#include "lib/util/record.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "absl/strings/str_replace.h"

namespace cushim {
namespace {

TEST(RecordText, KeepsNewlinesBackslashesAndRepeatedKeys) {
  const Record record = {{"a", "one\nend two"}, {"a", "\\n"}, {"b", "x=y"}};
  EXPECT_EQ(Deserialize("test 1", Serialize("test 1", record)), record);
}

TEST(RecordText, IsRefusedIfChangedCutShortOrOfAnotherVersion) {
  const std::string text = Serialize("test 1", {{"key", "value"}});
  EXPECT_EQ(Deserialize("test 1", absl::StrReplaceAll(text, {{"value", "other"}})), std::nullopt);
  EXPECT_EQ(Deserialize("test 1", text.substr(0, text.size() - 1)), std::nullopt);
  EXPECT_EQ(Deserialize("test 2", text), std::nullopt);
}

}  // namespace
}  // namespace cushim
