#include "lib/recording/reader/process_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>

#include "lib/os/files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/field_reader.h"
#include "lib/text/strings.h"

namespace cutriage::recording {
namespace {

// Each word ends with a NUL.
std::vector<std::string> words_in(std::span<const char> field) {
  return split_copy({field.data(), field.size()}, {"\0", 1});
}

class Parser {
 public:
  explicit Parser(const layout::ProcessFile& file)
      : file_(file), wall_time_{file.header.wall_clock_ns - file.header.monotonic_ns} {}

  [[nodiscard]] Process process() const {
    const layout::Header& header = file_.header;
    Process process{.pid = header.pid,
                    .parent_pid = header.parent_pid,
                    .host = text_of(header.host),
                    .architecture = text_of(header.architecture),
                    .command = words_in(first(header.command, header.command_size)),
                    .environment = environment(),
                    .created_ns = header.wall_clock_ns,
                    .modules = modules(),
                    .crashes = crashes(),
                    .host_refusals = failures(file_.host_refusals),
                    .cuda_errors = failures(file_.cuda_errors),
                    .calls = calls(),
                    .cuda = parse_cuda(file_, wall_time_),
                    .tensors = parse_tensors(file_.tensors, wall_time_),
                    .heap = parse_heap(file_.heap, wall_time_),
                    .communicators = parse_communicators(file_)};
    for (Communicator& each : process.communicators) {
      each.collective_ns = wall_time_(each.collective_ns);
      each.exchange_ns = wall_time_(each.exchange_ns);
    }
    std::vector<std::uint32_t> sites = sites_of(process.cuda);
    std::ranges::copy(sites_of(process.heap), std::back_inserter(sites));
    std::ranges::copy(sites_of(process.tensors), std::back_inserter(sites));
    for (const std::uint32_t site : sites) {
      if (site != 0 && !process.sites.contains(site))
        process.sites[site] = parse_site(file_.sites, site);
    }
    if (header.exit_ns != 0) {
      process.exit_code = header.exit_code;
      process.exit_ns = wall_time_(header.exit_ns);
    }
    if (header.unrecorded_threads != 0) {
      process.losses.push_back(fmt::format("the CUDA calls of {} threads, beyond {} at one time",
                                           header.unrecorded_threads, file_.rings.size()));
    }
    if (file_.modules.overflowed != 0) process.losses.emplace_back("the names of some modules");
    if (process.cuda.overflowed) process.losses.emplace_back("some GPU blocks or kernel names");
    if (file_.tensors.overflowed != 0) process.losses.emplace_back("the lines of some tensors");
    if (file_.sites.overflowed != 0) process.losses.emplace_back("the stacks of some call sites");
    return process;
  }

 private:
  [[nodiscard]] std::map<std::string, std::string> environment() const {
    std::map<std::string, std::string> variables;
    const auto stored = first(file_.header.environment, file_.header.environment_size);
    for (const std::string& entry : words_in(stored)) {
      const std::size_t equals = entry.find('=');
      if (equals == std::string::npos) continue;
      variables[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    return variables;
  }

  [[nodiscard]] std::vector<Module> modules() const {
    const layout::ModuleTable& table = file_.modules;
    std::vector<Module> result;
    for (const layout::Module& stored : first(table.modules, table.count)) {
      if (std::size_t{stored.path_offset} + stored.path_size > table.paths.size()) continue;
      if (stored.start >= stored.end) continue;
      const auto build_id = first(stored.build_id, stored.build_id_size);
      result.push_back(
          {.path = text_of(std::span(table.paths).subspan(stored.path_offset, stored.path_size)),
           .build_id = fmt::format("{:02x}", fmt::join(build_id, "")),
           .start = stored.start,
           .end = stored.end,
           .bias = stored.bias,
           .modified_ns = stored.modified_ns,
           .first_generation = stored.first_generation,
           .last_generation = stored.last_generation});
    }
    return result;
  }

  [[nodiscard]] std::vector<Crash> crashes() const {
    std::vector<Crash> result;
    for (const layout::Crash& stored : first(file_.crashes.crashes, file_.crashes.count)) {
      if (stored.written == 0) continue;
      result.push_back({.tid = stored.tid,
                        .signal = stored.signal,
                        .code = stored.code,
                        .sender = stored.sender,
                        .stack_has_room = stored.stack_has_room != 0,
                        .time_ns = wall_time_(stored.time_ns),
                        .address = stored.address,
                        .pc = stored.pc,
                        .sp = stored.sp,
                        .link = stored.link,
                        .registers = stored.registers,
                        .thread_name = text_of(stored.thread_name),
                        .exception_type = text_of(stored.exception_type),
                        .exception_text = text_of(stored.exception_text),
                        .stack = parse_stack(stored.stack)});
    }
    return result;
  }

  [[nodiscard]] Failures failures(const layout::FailureLog& log) const {
    Failures result{.count = log.count};
    for (const layout::Failure& stored : log.failures) {
      if (stored.number == 0) continue;
      result.kept.push_back({.number = stored.number,
                             .time_ns = wall_time_(stored.time_ns),
                             .bytes = stored.bytes,
                             .address_space_limit = stored.address_space_limit,
                             .tid = stored.tid,
                             .error = stored.error,
                             .runtime_version = stored.runtime_version,
                             .recovered = stored.recovered != 0,
                             .function = text_of(stored.function),
                             .stack = parse_stack(stored.stack)});
    }
    std::ranges::sort(result.kept, {}, &Failure::number);
    return result;
  }

  [[nodiscard]] std::optional<Call> call(int tid, const layout::Call& stored) const {
    if (stored.function >= file_.signatures.size()) return std::nullopt;
    auto words = split_copy(text_of(file_.signatures[stored.function]), "(), ");
    std::erase(words, "");
    if (words.empty()) return std::nullopt;
    Call result{.tid = tid, .time_ns = wall_time_(stored.time_ns), .function = words.front()};
    for (std::size_t i = 1; i < words.size() && i <= stored.arguments.size(); ++i) {
      const std::uint64_t value = stored.arguments[i - 1];
      if (words[i] == "kernel" && (value & layout::named_kernel) != 0) {
        result.kernel = kernel_name(file_.cuda, static_cast<std::uint32_t>(value));
      } else {
        result.arguments.emplace_back(words[i], value);
      }
    }
    if (stored.result != layout::Call::in_flight) result.result = stored.result;
    return result;
  }

  [[nodiscard]] std::vector<Call> calls() const {
    std::vector<Call> result;
    for (const layout::CallRing& ring : file_.rings) {
      // A kill may have come while the oldest slot of a full ring was being overwritten.
      const std::uint64_t sound = std::min<std::uint64_t>(ring.count, ring.calls.size() - 1);
      for (std::uint64_t i = ring.count - sound; i < ring.count; ++i) {
        if (auto parsed = call(ring.tid, ring.calls[i % ring.calls.size()])) {
          result.push_back(std::move(*parsed));
        }
      }
    }
    std::ranges::stable_sort(result, {}, &Call::time_ns);
    return result;
  }

  const layout::ProcessFile& file_;
  WallClock wall_time_;
};

// A cut file is padded with zeros, which in half a record would be read as facts.
void forget_torn_record(layout::ProcessFile& file, std::size_t size) {
  char* const cut = reinterpret_cast<char*>(&file) + std::min(size, sizeof(file));
  const auto forget_if_torn = [&](auto&... records) {
    const auto forget = [&](char* start, std::size_t length) {
      if (start < cut && cut < start + length) std::fill(start, cut, '\0');
    };
    (forget(reinterpret_cast<char*>(&records), sizeof(records)), ...);
  };
  layout::Header& header = file.header;
  forget_if_torn(header.pid, header.parent_pid, header.wall_clock_ns, header.architecture,
                 header.host, file.modules, file.cuda, file.sites, file.heap, file.communicators,
                 file.few_dropped_kernels, file.evicted_launches, file.graphs, file.dropped_kernels,
                 file.tensors, file.launch_sites);
  if (cut < header.architecture.data()) header.exit_ns = 0;
  for (layout::Crash& crash : file.crashes.crashes) forget_if_torn(crash);
  for (layout::Failure& failure : file.host_refusals.failures) forget_if_torn(failure);
  for (layout::Failure& failure : file.cuda_errors.failures) forget_if_torn(failure);
  for (layout::CallRing& ring : file.rings) forget_if_torn(ring);
}

// `size` is how much of the file there was.
Process parse(layout::ProcessFile& file, std::size_t size, const std::string& name) {
  if (std::string_view(file.header.magic.data(), file.header.magic.size()) != process_magic) {
    throw std::runtime_error(fmt::format("{} is not a cutriage process file", name));
  }
  require_known_format(file.header.version, name);

  const bool is_cut = size < file.header.file_size || size < sizeof(layout::Header);
  if (is_cut) forget_torn_record(file, size);
  Process process = Parser(file).process();
  if (is_cut) {
    process.losses.push_back(fmt::format("all after byte {}, where the file is cut", size));
  }
  return process;
}

// A copy from a spool is nearly all holes, and a job may have thousands. False if the file cannot
// be read this way.
bool read_around_holes(int fd, off_t size, layout::ProcessFile& file) {
  for (off_t offset = 0; offset < size;) {
    const off_t start = lseek(fd, offset, SEEK_DATA);
    if (start < 0 || start >= size) return start >= size || errno == ENXIO;
    const off_t end = std::min(lseek(fd, start, SEEK_HOLE), size);
    const ssize_t got =
        end > start ? pread(fd, reinterpret_cast<char*>(&file) + start, end - start, start) : 0;
    if (got <= 0) return false;
    offset = start + got;
  }
  return true;
}

}  // namespace

void require_known_format(std::uint32_t version, const std::string& name) {
  if (version <= format_version) return;
  throw NewerFormat(fmt::format("{} has format {}, and this cutriage reads up to format {}", name,
                                version, format_version));
}

Process parse_process(std::string_view bytes, const std::string& name) {
  const auto file = std::make_unique<layout::ProcessFile>();
  std::memcpy(file.get(), bytes.data(), std::min(bytes.size(), sizeof(*file)));
  return parse(*file, bytes.size(), name);
}

Process read_process(const std::filesystem::path& path) {
  if (std::error_code unknown; std::filesystem::is_regular_file(path, unknown)) {
    const os::Descriptor source = os::open_for_reading(path);
    const auto file = std::make_unique<layout::ProcessFile>();
    const off_t size = std::min<off_t>(lseek(source.get(), 0, SEEK_END), sizeof(*file));
    if (size > 0 && read_around_holes(source.get(), size, *file))
      return parse(*file, size, path.string());
  }
  return parse_process(os::read_file(path, sizeof(layout::ProcessFile)), path.string());
}

}  // namespace cutriage::recording
