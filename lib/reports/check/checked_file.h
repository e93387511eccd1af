// The file that `check` is about, and how a report names it and the files that it loads.
#pragma once

#include <string>

namespace cushim {

struct CheckedFile {
  std::string path;
  std::string name;  // As the user knows the file.
  // For a member of a wheel: the wheel, and the temporary directory that it was unpacked into.
  std::string wheel;
  std::string site;

  // The name under which a report shows `other`. The temporary directory means nothing to the user,
  // so SITE/pkg/ext.so is shown as WHEEL/pkg/ext.so, and a package that was only linked into SITE
  // is shown where it is installed. Any path outside SITE stays as it is.
  std::string Shown(const std::string& other) const;
};

}  // namespace cushim
