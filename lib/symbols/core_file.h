// An ELF core file of any supported architecture, from Linux or from gcore. Nothing in it is
// trusted.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/stacks/architecture.h"
#include "lib/stacks/memory.h"

struct Elf;

namespace cutriage::symbols {

// `start` is the first 18 bytes of a file, or more.
bool looks_like_core(std::string_view start);

// The start of a siginfo_t, which is the same on all supported machines.
struct SignalInfo {
  std::int32_t number = 0;
  std::int32_t error = 0;
  std::int32_t code = 0;
  std::int32_t padding = 0;
  std::uint64_t address = 0;  // for a signal that was sent, the sender's pid is the low half

  [[nodiscard]] bool was_sent() const { return code <= 0; }
  [[nodiscard]] int sender() const { return static_cast<std::int32_t>(address); }
};

struct CoreThread {
  int tid = 0;
  int signal = 0;  // Linux gives every thread the signal that ended the process
  std::optional<SignalInfo> info;
  stacks::Registers registers;
};

struct MappedFile {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool is_from_start = false;  // of the file
  std::string path;
};

struct CoreNotes {
  int pid = 0;
  int parent_pid = 0;
  std::string name;
  std::string command;              // its first 80 bytes
  std::vector<CoreThread> threads;  // the one that got the signal first
  std::vector<MappedFile> files;
  std::string auxiliary_vector;
  bool is_from_debugger = false;
  bool are_damaged = false;
};

class CoreFile final : public stacks::Memory {
 public:
  // Does not take over the descriptor. Throws, with `name`, unless one thread at least can be read.
  CoreFile(int fd, const std::string& name);

  [[nodiscard]] const stacks::Architecture& machine() const { return *machine_; }
  [[nodiscard]] const CoreNotes& notes() const { return notes_; }
  // An AT_* value, or 0.
  [[nodiscard]] std::uint64_t auxiliary(std::uint64_t type) const;
  [[nodiscard]] std::uint64_t modified_ns() const { return modified_ns_; }
  [[nodiscard]] std::uint64_t size() const { return content_.size(); }
  // More than size() if the file was cut short.
  [[nodiscard]] std::uint64_t whole_size() const { return whole_size_; }

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  // From `address` to the end of what the file has of that mapping. Empty if it has nothing.
  [[nodiscard]] std::string_view bytes_from(std::uint64_t address) const;
  // Whether the process could read there, even if the file does not have it.
  [[nodiscard]] bool was_readable(std::uint64_t address) const;

 private:
  struct Segment {
    std::uint64_t size;
    std::string_view bytes;
    bool is_readable;
  };
  void read_segments();
  void read_notes(std::string_view notes);
  void read_note(unsigned type, std::string_view content);

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::string_view content_;
  const stacks::Architecture* machine_ = nullptr;
  std::map<std::uint64_t, Segment> segments_;
  CoreNotes notes_;
  std::uint64_t whole_size_ = 0;
  std::uint64_t modified_ns_ = 0;
};

}  // namespace cutriage::symbols
