#include "lib/symbols/core_file.h"

#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

namespace cutriage::symbols {
namespace {

// In elf_prstatus and elf_prpsinfo, on all supported machines.
constexpr std::size_t status_signal = 12;
constexpr std::size_t status_tid = 32;
constexpr std::size_t status_registers = 112;
constexpr std::size_t process_pid = 24;
constexpr std::size_t process_parent = 28;
constexpr std::size_t process_name = 40;
constexpr std::size_t process_command = 56;

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size = -1) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size);
}

// What lies beyond `bytes` reads as zero.
template <typename Object>
Object object_at(std::string_view bytes, std::uint64_t offset) {
  std::array<char, sizeof(Object)> raw{};
  std::ranges::copy(part_of(bytes, offset, raw.size()), raw.begin());
  return std::bit_cast<Object>(raw);
}

std::string text_of(std::string_view field) {
  return std::string(field.substr(0, field.find('\0')));
}

// NT_FILE: a count and a unit, then a start, an end and an offset for each, and then their paths.
std::vector<MappedFile> parse_files(std::string_view note) {
  using Row = std::array<std::uint64_t, 3>;
  const auto count = object_at<std::uint64_t>(note, 0);
  const std::string_view rows = part_of(note, 16);
  std::vector<MappedFile> files;
  if (count > rows.size() / sizeof(Row)) return files;
  std::string_view paths = rows.substr(count * sizeof(Row));
  for (std::uint64_t i = 0; i < count && !paths.empty(); ++i) {
    const auto [start, end, offset] = object_at<Row>(rows, i * sizeof(Row));
    files.push_back({start, end, offset == 0, text_of(paths)});
    paths = part_of(paths, files.back().path.size() + 1);
  }
  return files;
}

const stacks::Architecture* machine_of(const GElf_Ehdr& header) {
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    return nullptr;
  for (const auto* machine : {&stacks::x86_64, &stacks::ppc64le, &stacks::aarch64}) {
    if (machine->elf_machine == header.e_machine) return machine;
  }
  return nullptr;
}

Elf* open_elf(int fd) {
  elf_version(EV_CURRENT);
  return elf_begin(fd, ELF_C_READ_MMAP, nullptr);
}

}  // namespace

bool looks_like_core(std::string_view start) {
  const auto type = object_at<std::uint16_t>(start, offsetof(Elf64_Ehdr, e_type));
  const bool is_big_endian = object_at<char>(start, EI_DATA) == ELFDATA2MSB;
  return start.starts_with(ELFMAG) && type == (is_big_endian ? ET_CORE << 8U : ET_CORE);
}

CoreFile::CoreFile(int fd, const std::string& name) : elf_(open_elf(fd), elf_end) {
  GElf_Ehdr header;
  std::size_t size = 0;
  const char* content = elf_ ? elf_rawfile(elf_.get(), &size) : nullptr;
  if (content == nullptr || gelf_getehdr(elf_.get(), &header) == nullptr) {
    throw std::runtime_error(name + " is a core file whose header is damaged or cut short");
  }
  content_ = {content, size};
  machine_ = machine_of(header);
  if (machine_ == nullptr) {
    throw std::runtime_error(name +
                             " is a core file, but not of a 64-bit x86, ppc64le or Arm process");
  }
  struct stat file{};
  fstat(fd, &file);
  modified_ns_ = (file.st_mtim.tv_sec * std::uint64_t{1'000'000'000}) + file.st_mtim.tv_nsec;

  read_segments();
  if (notes_.threads.empty()) {
    throw std::runtime_error(fmt::format(
        "{} is a core file with no thread in it: it is {}", name,
        whole_size_ > size ? fmt::format("cut short, at {} of {} bytes", size, whole_size_)
                           : "damaged or cut short"));
  }
  if (notes_.pid == 0) notes_.pid = notes_.threads.front().tid;
}

void CoreFile::read_segments() {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
    const std::string_view bytes = part_of(content_, header.p_offset, header.p_filesz);
    if (header.p_filesz != 0)
      whole_size_ = std::max(whole_size_, header.p_offset + header.p_filesz);
    if (header.p_type == PT_NOTE) read_notes(bytes);
    if (header.p_type != PT_LOAD) continue;
    segments_[header.p_vaddr] = {header.p_memsz, bytes, (header.p_flags & PF_R) != 0};
  }
}

void CoreFile::read_notes(std::string_view notes) {
  if (notes.empty()) return;
  Elf_Data* data =
      elf_getdata_rawchunk(elf_.get(), notes.data() - content_.data(), notes.size(), ELF_T_NHDR);
  GElf_Nhdr note;
  std::size_t owner = 0;
  std::size_t content = 0;
  for (std::size_t at = 0; at < notes.size();) {
    at = gelf_getnote(data, at, &note, &owner, &content);
    notes_.are_damaged |= at == 0;
    if (at == 0) break;
    const std::string owners_name = text_of(part_of(notes, owner, note.n_namesz));
    notes_.is_from_debugger |= owners_name == "GDB";
    if (owners_name == "CORE") read_note(note.n_type, part_of(notes, content, note.n_descsz));
  }
}

void CoreFile::read_note(unsigned type, std::string_view content) {
  if (type == NT_PRSTATUS) {
    if (content.size() <
        status_registers + (machine_->linux_register_count * sizeof(std::uint64_t))) {
      notes_.are_damaged = true;
      return;
    }
    notes_.threads.push_back({.tid = object_at<std::int32_t>(content, status_tid),
                              .signal = object_at<std::int16_t>(content, status_signal),
                              .registers = machine_->from_linux(
                                  object_at<stacks::LinuxRegisters>(content, status_registers))});
  } else if (type == NT_SIGINFO && !notes_.threads.empty()) {
    notes_.threads.back().info = object_at<SignalInfo>(content, 0);
  } else if (type == NT_PRPSINFO) {
    notes_.pid = object_at<std::int32_t>(content, process_pid);
    notes_.parent_pid = object_at<std::int32_t>(content, process_parent);
    notes_.name = text_of(part_of(content, process_name, process_command - process_name));
    notes_.command = text_of(part_of(content, process_command));
  } else if (type == NT_AUXV) {
    notes_.auxiliary_vector = content;
  } else if (type == NT_FILE) {
    notes_.files = parse_files(content);
  }
}

std::uint64_t CoreFile::auxiliary(std::uint64_t type) const {
  const std::string& entries = notes_.auxiliary_vector;
  for (std::size_t at = 0; at < entries.size(); at += 16) {
    if (object_at<std::uint64_t>(entries, at) == type)
      return object_at<std::uint64_t>(entries, at + 8);
  }
  return 0;
}

std::string_view CoreFile::bytes_from(std::uint64_t address) const {
  auto segment = segments_.upper_bound(address);
  if (segment == segments_.begin()) return {};
  --segment;
  return part_of(segment->second.bytes, address - segment->first);
}

std::optional<std::uint64_t> CoreFile::word_at(std::uint64_t address) const {
  const std::string_view bytes = bytes_from(address);
  if (bytes.size() < sizeof(std::uint64_t)) return std::nullopt;
  return object_at<std::uint64_t>(bytes, 0);
}

bool CoreFile::was_readable(std::uint64_t address) const {
  auto segment = segments_.upper_bound(address);
  if (segment == segments_.begin()) return false;
  --segment;
  return segment->second.is_readable && address - segment->first < segment->second.size;
}

}  // namespace cutriage::symbols
