#include "analyzer/bytes/temporary_copy.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/temporary.h"

namespace cutriage::analyzer {

void throw_cannot_copy(const std::string& name, std::error_code reason) {
  throw std::system_error(reason, fmt::format("cannot copy {} to the temporary folder (TMPDIR={})",
                                              name, os::variable("TMPDIR")));
}

os::Descriptor temporary_copy(ByteStream& stream, const std::string& name) {
  constexpr std::size_t hole_size = 65536;
  os::Descriptor file;
  try {
    file = os::temporary_file(std::filesystem::temp_directory_path());
  } catch (const std::system_error& error) {
    throw_cannot_copy(name, error.code());
  }
  off_t size = 0;
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    for (std::size_t at = 0; at < block.size(); at += hole_size) {
      const std::string_view part = block.substr(at, hole_size);
      if (part.find_first_not_of('\0') != std::string_view::npos &&
          (lseek(file.get(), size, SEEK_SET) < 0 || !os::write_all(file.get(), part))) {
        throw_cannot_copy(name, {errno, std::generic_category()});
      }
      size += std::ssize(part);
    }
  }
  if (ftruncate(file.get(), size) != 0) throw_cannot_copy(name, {errno, std::generic_category()});
  return file;
}

}  // namespace cutriage::analyzer
