#include "analyzer/bytes/temporary_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "lib/os/files.h"

namespace cutriage::analyzer {

os::Descriptor temporary_copy(ByteStream& stream, const std::string& name) {
  constexpr std::size_t hole_size = 65536;
  const char* variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  const std::string action = "make a copy of " + name + " in " + folder + " (TMPDIR)";
  std::string path = folder + "/cutriage-XXXXXX";
  os::Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) os::throw_errno(action);
  unlink(path.c_str());

  off_t size = 0;
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    for (std::size_t at = 0; at < block.size(); at += hole_size) {
      const std::string_view part = block.substr(at, hole_size);
      if (part.find_first_not_of('\0') != std::string_view::npos &&
          (lseek(file.get(), size, SEEK_SET) < 0 || !os::write_all(file.get(), part))) {
        os::throw_errno(action);
      }
      size += std::ssize(part);
    }
  }
  if (ftruncate(file.get(), size) != 0) os::throw_errno(action);
  return file;
}

}  // namespace cutriage::analyzer
