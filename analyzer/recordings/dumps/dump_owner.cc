#include "analyzer/recordings/dumps/dump_owner.h"

#include <algorithm>

#include "analyzer/bytes/plain_data.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_dump_threads = 64;
// PyTorch adds an entry, and then calls NCCL.
constexpr std::uint64_t from_entry_to_call = 20 * os::millisecond;
constexpr std::uint64_t clock_doubt = os::millisecond;
// A file's time is the file server's.
constexpr std::uint64_t file_clock_doubt = os::minute;
// The loader puts the main thread's pthread_t next to the libraries that a program starts with.
constexpr std::uint64_t next_to_libc = 64 * os::mib;

bool has_main_thread_in(const recording::Process& process, const DumpMarks& dump) {
  const auto libc = std::ranges::find_if(process.modules, [](const recording::Module& module) {
    const std::string name = base_name(module.path);
    return name.starts_with("libc.so") || name.starts_with("libc-");
  });
  return libc != process.modules.end() && std::ranges::any_of(dump.threads, [&](auto thread) {
           return std::max(thread, libc->start) - std::min(thread, libc->start) < next_to_libc;
         });
}

}  // namespace

DumpMarks marks_of_dump(std::string_view pickle, std::uint64_t written_ns) {
  const PlainData data = PlainData::from_pickle(pickle);
  DumpMarks marks{written_ns};
  for (const PlainData::Id entry : data.items_at(data.find(data.root(), "entries"))) {
    const std::uint64_t time = data.number_at(data.find(entry, "time_created_ns")).value_or(0);
    marks.oldest_entry_ns =
        marks.newest_entry_ns == 0 ? time : std::min(marks.oldest_entry_ns, time);
    marks.newest_entry_ns = std::max(marks.newest_entry_ns, time);
    const auto thread = whole_number(data.text_at(data.find(entry, "thread_id")));
    if (thread && marks.threads.size() < most_dump_threads &&
        std::ranges::count(marks.threads, *thread) == 0)
      marks.threads.push_back(*thread);
  }
  return marks;
}

bool has_written_dump(const recording::Process& process, const DumpMarks& dump,
                      bool are_addresses_random) {
  std::uint64_t last_call = 0;
  for (const recording::Communicator& each : process.communicators)
    last_call = std::max({last_call, each.collective_ns, each.exchange_ns});
  if (dump.oldest_entry_ns < process.created_ns || last_call > dump.written_ns + file_clock_doubt)
    return false;
  return (last_call + clock_doubt >= dump.newest_entry_ns &&
          last_call <= dump.newest_entry_ns + from_entry_to_call) ||
         (are_addresses_random && has_main_thread_in(process, dump));
}

std::vector<std::string> dump_prefixes(const recording::Variables& recorded,
                                       const recording::Variables& own) {
  for (const char* name : {"TORCH_FR_DUMP_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"}) {
    if (recorded.contains(name)) return {recorded.at(name)};
  }
  const std::string home = own.contains("HOME") ? own.at("HOME") : "/tmp";
  const std::string cache =
      own.contains("XDG_CACHE_HOME") ? own.at("XDG_CACHE_HOME") : home + "/.cache";
  // The second is the default of older releases.
  return {cache + "/torch/comm_lib_trace_rank_", "/tmp/nccl_trace_rank_"};
}

}  // namespace cutriage::analyzer
