#include "supervisor/output/masked_output.h"

#include "lib/os/units.h"
#include "lib/secrets/secrets.h"

namespace cutriage::supervisor {
namespace {

constexpr std::size_t longest_line = 64 * os::kib;
constexpr std::size_t longest_key = 16 * os::kib;
// More than the tail, since masking makes it shorter.
constexpr std::size_t kept_of_flood = recording::output_tail_size / 2 * 3;

// For a very long line, the start of its last part.
std::size_t start_of_line(std::string_view text, std::size_t at) {
  const std::size_t farthest = at - std::min(at, longest_line + 1);
  return farthest + (text.substr(farthest, at - farthest).find_last_of("\r\n") + 1);
}

// How much of the text need not be masked again, whatever follows.
std::size_t settled_size(std::string_view text) {
  const std::size_t line = start_of_line(text, text.size());
  if (text.size() - line > longest_line) {
    const std::size_t at = text.size() - (longest_line / 4);
    const std::size_t after_item = text.substr(at - 256, 256).find_last_of(",;") + 1;
    return at - 256 + after_item;
  }
  // The last whole line stays open, since it may name a value in the next.
  const std::size_t last =
      line == 0 ? 0 : start_of_line(text, text.substr(0, line).find_last_not_of("\r\n") + 1);
  const std::size_t recent = line - std::min(line, longest_key);
  const std::size_t key = text.substr(recent, line - recent).rfind("-----BEGIN");
  const bool is_in_key =
      key != std::string_view::npos &&
      text.substr(0, line).find("-----END", recent + key) == std::string_view::npos;
  return is_in_key ? start_of_line(text, recent + key) : last;
}

}  // namespace

void MaskedOutput::add(std::string_view bytes) {
  open_ += bytes;
  if (open_.size() < 2 * kept_of_flood) return;
  if (position_ < recording::output_head_size) return store();
  const std::size_t dropped = settled_size(std::string_view(open_).substr(0, kept_of_flood));
  position_ += dropped;
  open_.erase(0, dropped);
}

void MaskedOutput::store() {
  const std::string whole = secrets::masked(open_);
  buffer_->write_from(position_, whole);
  const std::size_t size = settled_size(open_);
  const std::string rest = secrets::masked(open_.substr(size));
  if (!whole.ends_with(rest)) return;  // a secret in the rest has its name before it
  open_.erase(0, size);
  position_ += whole.size() - rest.size();
}

}  // namespace cutriage::supervisor
