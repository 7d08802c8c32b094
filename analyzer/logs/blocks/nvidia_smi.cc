// The tables of nvidia-smi: an event for each GPU, and one for each process.

#include <fmt/format.h>

#include "analyzer/logs/blocks/block.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// |   0  TITAN RTX           Off  | 00000000:01:00.0 Off |                  N/A |
constexpr const char* name_row =
    R"(\|\s+(\d+)\s+(\S.*?)\s+(?:On|Off|TCC|WDDM)\s*\|\s+[0-9A-Fa-f]+:[0-9A-Fa-f]+:)";
// | 51%   75C    P2   168W / 280W |   9121MiB / 24220MiB |     62%      Default |
constexpr const char* memory_row = R"(W\s*\|\s+(\d+MiB)\s*/\s*(\d+MiB)\s*\|\s+(?:(\d+)%)?)";
constexpr const char* any_memory_row = R"(\|\s+(\d+MiB)\s*/\s*(\d+MiB)\s*\|\s+(?:(\d+)%)?)";
// |    0   N/A  N/A    924757      C   python                           7857MiB |
constexpr const char* process_row =
    R"(\|\s+(\d+)\s+(?:(?:N/A|\d+)\s+(?:N/A|\d+)\s+)?(\d+)\s+([CGM](?:\+[CG])?)\s+(\S.*?)?\s+(\d+MiB|N/A)\s+\|)";

void set_if(Event& event, const char* name, std::optional<double> value) {
  if (value) event.fields[name] = *value;
}

class NvidiaSmi final : public Block {
 public:
  bool read(const Line& line) override {
    if (table_line_ == 0) table_line_ = line.number;
    if (events_.size() == most_table_rows) return false;
    if (contains(line.text, "NVIDIA-SMI")) return events_.empty();
    const std::string_view row = trim(line.text);
    return read_name(line) || read_memory(line) || read_process(line) || row.starts_with('|') ||
           row.starts_with('+');
  }

  std::vector<Event> close() override { return std::move(events_); }

 private:
  Event& add(const char* kind, const Line& line) {
    Event& event = events_.emplace_back(event_at(kind, line));
    RE2::GlobalReplace(&event.quotes.front().text, "  +", " ");
    RE2::GlobalReplace(&event.quotes.front().text, R"(^\| | \|$)", "");
    event.fields["table"] = static_cast<double>(table_line_);
    return event;
  }

  bool read_name(const Line& line) {
    static const RE2 pattern(name_row, pattern_options());
    int index = 0;
    if (!RE2::PartialMatch(piece(line.text), pattern, &index, &model_)) return false;
    index_ = index;
    return true;
  }

  bool read_memory(const Line& line) {
    static const RE2 pattern(any_memory_row, pattern_options());
    static const RE2 whole_gpu(memory_row, pattern_options());
    std::string used;
    std::string capacity;
    std::string utilization;
    if (!RE2::PartialMatch(piece(line.text), pattern, &used, &capacity, &utilization)) return false;
    // MIG instances have such rows too. People also paste a GPU's second row without its first.
    if (!index_ && !RE2::PartialMatch(piece(line.text), whole_gpu)) return true;
    Event& gpu = add("gpu", line);
    set_if(gpu, "device", index_);
    if (index_) gpu.fields["model"] = model_;
    set_if(gpu, "used", parse_size(used));
    set_if(gpu, "capacity", parse_size(capacity));
    set_if(gpu, "utilization", parse_number(utilization));
    index_.reset();
    return true;
  }

  bool read_process(const Line& line) {
    static const RE2 pattern(process_row, pattern_options());
    double index = 0;
    double pid = 0;
    std::string type;
    std::string program;
    std::string used;
    if (!RE2::PartialMatch(piece(line.text), pattern, &index, &pid, &type, &program, &used))
      return false;
    Event& process = add("gpu_process", line);
    process.fields.insert(
        {{"device", index}, {"holder_pid", pid}, {"program", program}, {"graphics", type == "G"}});
    set_if(process, "used", parse_size(used));
    return true;
  }

  std::vector<Event> events_;
  std::uint64_t table_line_ = 0;
  std::optional<double> index_;
  std::string model_;
};

}  // namespace

BlockFormat nvidia_smi_format() {
  return {fmt::format(R"(\| NVIDIA-SMI \d|{}|{}|{})", name_row, memory_row, process_row), 3,
          [] { return std::make_unique<NvidiaSmi>(); }};
}

}  // namespace cutriage::analyzer
