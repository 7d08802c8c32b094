#include "analyzer/bytes/archives.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>

#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

using namespace std::string_view_literals;

class ArchiveReader {
 public:
  explicit ArchiveReader(ByteStream& stream) : stream_(&stream) {
    for (auto* support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                          archive_read_support_filter_xz, archive_read_support_filter_zstd,
                          archive_read_support_filter_lz4, archive_read_support_format_tar,
                          archive_read_support_format_zip_streamable,
                          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, pull, nullptr));
  }

  // Null at the end.
  archive_entry* next_member() {
    archive_entry* entry = nullptr;
    if (!problem_.empty()) return nullptr;
    // libarchive takes a tar that is cut between two members for a whole one.
    const bool is_tar =
        (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (is_tar && !check(archive_read_data_skip(archive_.get()))) return nullptr;
    const la_int64_t before = archive_filter_bytes(archive_.get(), 0);
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (is_tar && status == ARCHIVE_EOF && archive_filter_bytes(archive_.get(), 0) == before)
      problem_ = "its end is missing";
    if (status == ARCHIVE_EOF || !check(status)) return nullptr;
    // libarchive passes data that it does not recognize through unchanged.
    if (is_only_compressed() && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) {
      problem_ = "its header is damaged";
      return nullptr;
    }
    return entry;
  }

  [[nodiscard]] bool is_only_compressed() const {
    return archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
  }

  std::string_view next_block() {
    const la_ssize_t size = archive_read_data(archive_.get(), block_.data(), block_.size());
    if (size < 0) check(ARCHIVE_FATAL);
    return {block_.data(), static_cast<std::size_t>(std::max<la_ssize_t>(size, 0))};
  }

  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  // An exception must not pass through libarchive.
  static la_ssize_t pull(archive* /*archive*/, void* self, const void** data) {
    auto& reader = *static_cast<ArchiveReader*>(self);
    try {
      const std::string_view block = reader.stream_->next();
      *data = block.data();
      return std::ssize(block);
    } catch (...) {
      reader.thrown_ = std::current_exception();
      return -1;
    }
  }

  bool check(int status) {
    if (thrown_) std::rethrow_exception(thrown_);
    if (status >= ARCHIVE_WARN) return true;
    const char* text = archive_error_string(archive_.get());
    problem_ = text != nullptr ? text : "the data is damaged";
    return false;
  }

  ByteStream* stream_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::string block_ = std::string(64 * os::kib, '\0');
  std::string problem_;
  std::exception_ptr thrown_;
};

}  // namespace

bool looks_packed(std::string_view start) {
  constexpr std::array signatures{"\x1f\x8b"sv,         "BZh"sv,
                                  "\3757zXZ\0"sv,       "\x28\xb5\x2f\xfd"sv,
                                  "\x04\x22\x4d\x18"sv, "PK\3\4"sv};
  constexpr std::size_t tar_signature = 257;
  const std::string_view tar_field = start.substr(std::min(tar_signature, start.size()));
  return std::ranges::any_of(signatures,
                             [&](std::string_view each) { return start.starts_with(each); }) ||
         tar_field.starts_with("ustar\0"sv) || tar_field.starts_with("ustar  \0"sv);
}

std::string read_archive(ByteStream& stream,
                         const std::function<void(const std::string&, ByteStream&)>& take) {
  ArchiveReader reader(stream);
  while (archive_entry* entry = reader.next_member()) {
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(entry);
    ByteStream content([&] { return reader.next_block(); });
    take(reader.is_only_compressed() ? "" : path != nullptr ? path : "(unnamed)", content);
  }
  return reader.problem();
}

}  // namespace cutriage::analyzer
