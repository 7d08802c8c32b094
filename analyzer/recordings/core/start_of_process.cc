#include "analyzer/recordings/core/start_of_process.h"

#include <elf.h>

#include <algorithm>
#include <sstream>

#include "lib/recording/writer/environment.h"

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t word_size = 8;
constexpr std::size_t longest_text = 4096;
constexpr std::size_t longest_list = 1U << 14U;

// The kernel lays out argc, argv, a null, the environment, a null, the auxiliary vector, and then
// what they point to. Returns the vector's address, or 0.
std::uint64_t find_auxiliary_vector(const symbols::CoreFile& core) {
  const std::string_view start = std::string_view(core.notes().auxiliary_vector).substr(0, 32);
  const std::uint64_t above = core.auxiliary(AT_RANDOM) / word_size * word_size;
  for (std::uint64_t distance = 0; distance < std::min<std::uint64_t>(above, 1024);
       distance += word_size) {
    if (core.bytes_from(above - distance).starts_with(start)) return above - distance;
  }
  return 0;
}

// Reads pointers to texts downwards from `address`, and leaves that at the word which ended them:
// a null, or argc.
std::vector<std::string> read_list(const symbols::CoreFile& core, std::uint64_t& address) {
  std::vector<std::string> texts;
  for (; texts.size() < longest_list; address -= word_size) {
    const std::uint64_t pointer = core.word_at(address).value_or(0);
    if (pointer == 0 || pointer == texts.size()) break;
    const std::string_view text = core.bytes_from(pointer).substr(0, longest_text);
    texts.emplace_back(text.substr(0, text.find('\0')));
  }
  std::ranges::reverse(texts);
  return texts;
}

}  // namespace

void read_start_of_process(const symbols::CoreFile& core, recording::Process& process) {
  std::istringstream words(core.notes().command);
  for (std::string word; words >> word;) process.command.push_back(word);

  std::uint64_t address = find_auxiliary_vector(core);
  if (address == 0) return;
  // Each variable that was unset leaves one more null. With no variable, argv is the first list.
  for (int lists = 0; lists < 2; ++lists) {
    address -= word_size;
    for (std::size_t nulls = 0; nulls < longest_list && core.word_at(address) == 0; ++nulls)
      address -= word_size;
    std::vector<std::string> texts = read_list(core, address);
    if (!texts.empty() && core.word_at(address) == texts.size()) {
      process.command = std::move(texts);
      return;
    }
    for (const std::string& variable : texts) {
      const std::size_t equals = variable.find('=');
      if (equals == std::string::npos || !recording::may_record(variable)) continue;
      process.environment[variable.substr(0, equals)] = variable.substr(equals + 1);
    }
  }
}

}  // namespace cutriage::analyzer
