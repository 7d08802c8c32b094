#include "lib/recording/store/output_buffer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "lib/os/files.h"
#include "lib/recording/writer/disk_room.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::recording {

struct OutputBuffer::Layout {
  std::uint64_t total;
  std::array<char, output_head_size> head;
  std::array<char, output_tail_size> tail;  // a ring of what came after the head

  [[nodiscard]] std::string text() const {
    const std::uint64_t size = total;
    const std::uint64_t after_head = size - std::min<std::uint64_t>(size, head.size());
    std::string end(tail.data(), std::min<std::uint64_t>(after_head, tail.size()));
    if (after_head > tail.size()) {
      std::ranges::rotate(end, end.begin() + static_cast<std::ptrdiff_t>(after_head % tail.size()));
    }
    return join_ends({head.data(), size - after_head}, end, size);
  }
};

OutputBuffer::OutputBuffer(const std::filesystem::path& path) {
  const os::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) os::throw_errno("create " + path.string());
  // A hole in a mapped file would raise SIGBUS once the disk is full.
  errno = can_spare(path.c_str(), sizeof(Layout)) ? posix_fallocate(file.get(), 0, sizeof(Layout))
                                                  : ENOSPC;
  void* mapping =
      errno != 0 ? MAP_FAILED
                 : mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED) os::throw_errno("make room for " + path.string());
  file_.reset(static_cast<Layout*>(mapping), [](Layout* area) { munmap(area, sizeof(Layout)); });
}

void OutputBuffer::write_from(std::uint64_t position, std::string_view bytes) {
  const auto room_at = [&](std::uint64_t at) {
    return at < output_head_size
               ? std::span(file_->head).subspan(at)
               : std::span(file_->tail).subspan((at - output_head_size) % output_tail_size);
  };
  while (!bytes.empty()) {
    const std::span<char> room = room_at(position);
    const std::size_t size = bytes.copy(room.data(), room.size());
    bytes.remove_prefix(size);
    position += size;
  }
  for (std::uint64_t at = position; at < file_->total; ++at) room_at(at).front() = '\n';
  publish(file_->total, position);
}

std::string OutputBuffer::text() const { return file_->text(); }

std::uint64_t OutputBuffer::total() const { return std::atomic_ref(file_->total); }

std::string OutputBuffer::read(const std::filesystem::path& path) {
  const std::string bytes = os::read_file(path, sizeof(Layout));
  const auto content = std::make_unique<Layout>();
  std::memcpy(content.get(), bytes.data(), bytes.size());
  return content->text();
}

std::uint64_t OutputBuffer::read_total(const std::filesystem::path& path) {
  std::uint64_t total = 0;
  const std::string bytes = os::read_file(path, sizeof(total));
  std::memcpy(&total, bytes.data(), bytes.size());
  return total;
}

std::string join_ends(std::string_view head, std::string_view tail, std::uint64_t total) {
  if (head.size() + tail.size() >= total) return std::string(head).append(tail);
  // Progress bars can fill a whole end without a newline.
  if (const auto end = head.find_last_of("\r\n"); end != std::string_view::npos) {
    head = head.substr(0, end);
  }
  if (const auto start = tail.find_first_of("\r\n"); start != std::string_view::npos) {
    tail.remove_prefix(start + 1);
  }
  return fmt::format("{}\n[cutriage: {} bytes of output are left out here]\n{}", head,
                     total - head.size() - tail.size(), tail);
}

}  // namespace cutriage::recording
