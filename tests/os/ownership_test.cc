// Which files other users could tamper with.
#include <sys/stat.h>

#include "lib/os/writing.h"
#include "tests/support/sandbox.h"

namespace cushim::os {
namespace {

class Ownership : public Sandbox {
 protected:
  bool FileIsAsSafeAsDirectory(mode_t file, mode_t directory) const {
    Write("dir/file", "");
    EXPECT_EQ(chmod(Path("dir/file").c_str(), file), 0);
    EXPECT_EQ(chmod(Path("dir").c_str(), directory), 0);
    return IsAsSafeAs(Path("dir/file"), Path("dir"));
  }
};

TEST_F(Ownership, AFileMayBeOpenToItsGroupOnlyIfItsDirectoryIs) {
  EXPECT_TRUE(FileIsAsSafeAsDirectory(0644, 0755));
  EXPECT_TRUE(FileIsAsSafeAsDirectory(0664, 0775));
  EXPECT_FALSE(FileIsAsSafeAsDirectory(0664, 0755));
  EXPECT_FALSE(FileIsAsSafeAsDirectory(0666, 0775));
}

TEST_F(Ownership, AStickyDirectoryIsNoExcuseForAnOpenFile) {
  EXPECT_TRUE(FileIsAsSafeAsDirectory(0666, 0777));
  EXPECT_FALSE(FileIsAsSafeAsDirectory(0666, 01777));
}

}  // namespace
}  // namespace cushim::os
