#include "lib/os/temporary.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "lib/os/files.h"

namespace cutriage::os {

Descriptor temporary_file(const std::filesystem::path& parent) {
  std::string name = parent / ".cutriage-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) throw_errno("create a file in " + parent.string());
  unlink(name.c_str());
  return file;
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / "cutriage-temporary-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("create a folder in " + parent.string());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cutriage::os
