#include "lib/symbols/gpu/gpu_core.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "lib/symbols/gpu/core_sections.h"
#include "lib/symbols/gpu/core_tables.h"
#include "lib/symbols/gpu/cubin.h"
#include "lib/symbols/gpu/exceptions.h"

namespace cutriage::symbols {
namespace {

using CoreSection = CoreSections::Section;

constexpr std::size_t most_device_calls = 32;
constexpr std::size_t most_cubins = 20'000;
constexpr std::uint64_t most_cubin_symbols = 30'000'000;

// The cubins of a dump, with those of the kernel's own module first.
class DeviceCode {
 public:
  DeviceCode(int fd, CoreSections& sections, std::uint64_t module) : fd_(fd) {
    std::uint32_t listed = 0;
    std::vector<cudacore::ModuleRow> modules;
    sections.for_each(cudacore::relocated_cubin, [&](const CoreSection& image) {
      sections.require_in_file(image);
      if (std::exchange(listed, image.sh_link) != image.sh_link) {
        modules = sections.rows_of<cudacore::ModuleRow>(
            sections.parent_of(image, cudacore::module_table));
      }
      const bool is_own = image.sh_info < modules.size() && modules[image.sh_info].handle == module;
      images_.push_back(image);
      if (is_own) std::swap(images_.front(), images_.back());
      return images_.size() < most_cubins;
    });
  }

  struct Place {
    Cubin::Functions functions;
    std::size_t image = 0;
  };

  std::optional<Place> find(std::uint64_t address) {
    for (std::size_t i = 0; i < images_.size() && budget_ != 0; ++i) {
      constexpr std::uint64_t cost_of_opening = 100;
      budget_ -= std::min(budget_, cost_of_opening);
      if (auto functions = open(i).functions_at(address, budget_))
        return Place{std::move(*functions), i};
    }
    return std::nullopt;
  }

  // Reading lines may take seconds, so at most two cubins are tried: a failed assertion stops in
  // the driver's code, which the kernel's has called.
  std::vector<DeviceFrame> frames_at(const std::vector<std::uint64_t>& addresses) {
    std::vector<std::optional<Place>> places;
    std::vector<std::vector<SourceFrame>> chains(addresses.size());
    std::vector<std::size_t> tried;
    for (const std::uint64_t address : addresses) {
      const std::optional<Place>& place = places.emplace_back(find(address));
      const auto has_lines = [](const auto& chain) { return !chain.empty(); };
      if (!place || tried.size() == 2 || std::ranges::count(tried, place->image) != 0 ||
          std::ranges::any_of(chains, has_lines)) {
        continue;
      }
      tried.push_back(place->image);
      chains = open(place->image).lines_at(addresses);
    }
    std::vector<DeviceFrame> frames;
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (chains[i].empty()) chains[i].emplace_back();
      if (const auto& place = places[i])
        chains[i].back().function = place->functions.innermost.name;
      for (const SourceFrame& frame : chains[i])
        frames.push_back({frame, addresses[i], &frame != &chains[i].back()});
    }
    return frames;
  }

 private:
  [[nodiscard]] Cubin open(std::size_t image) const {
    return {fd_, images_[image].sh_offset, images_[image].sh_size};
  }

  int fd_;
  std::vector<CoreSection> images_;
  std::uint64_t budget_ = most_cubin_symbols;
};

struct FaultedThread {
  CoreSection table;
  std::uint32_t row = 0;
  cudacore::ThreadRow state{};
};

std::optional<FaultedThread> first_faulted_thread(CoreSections& sections, std::uint64_t& count) {
  std::optional<FaultedThread> first;
  sections.for_each(cudacore::thread_table, [&](const CoreSection& table) {
    const auto threads = sections.rows_of<cudacore::ThreadRow>(table);
    for (std::uint32_t row = 0; row < threads.size(); ++row) {
      if (threads[row].exception != 0 && count++ == 0) first = {table, row, threads[row]};
    }
    return true;
  });
  return first;
}

// Each is inside a call instruction, innermost first.
std::vector<std::uint64_t> calls_of(CoreSections& sections, const FaultedThread& thread) {
  std::vector<cudacore::CallRow> rows;
  sections.for_each(cudacore::call_table, [&](const CoreSection& table) {
    const bool is_its = table.sh_link == thread.table.index && table.sh_info == thread.row;
    if (is_its) rows = sections.rows_of<cudacore::CallRow>(table);
    return !is_its;
  });
  std::ranges::stable_sort(rows, {}, &cudacore::CallRow::level);
  std::vector<std::uint64_t> calls;
  for (const cudacore::CallRow& row : rows) {
    if (row.return_address != 0 && calls.size() < most_device_calls)
      calls.push_back(row.return_address - 1);
  }
  return calls;
}

// All zeros if no grid passes the test.
template <typename Test>
cudacore::GridRow find_grid(CoreSections& sections, Test test) {
  std::optional<cudacore::GridRow> found;
  sections.for_each(cudacore::grid_table, [&](const CoreSection& table) {
    for (const cudacore::GridRow& grid : sections.rows_of<cudacore::GridRow>(table)) {
      if (!found && test(table.sh_info, grid)) found = grid;
    }
    return !found;
  });
  return found.value_or(cudacore::GridRow{});
}

void describe_thread(int fd, CoreSections& sections, const FaultedThread& thread, GpuCore& core) {
  const auto warp = sections.row_above<cudacore::WarpRow>(thread.table, cudacore::warp_table);
  const CoreSection warps = sections.parent_of(thread.table, cudacore::warp_table);
  const auto block = sections.row_above<cudacore::BlockRow>(warps, cudacore::block_table);
  const CoreSection sms =
      sections.parent_of(sections.parent_of(warps, cudacore::block_table), cudacore::sm_table);
  const auto grid = find_grid(sections, [&](std::uint32_t device, const cudacore::GridRow& each) {
    return device == sms.sh_info && each.id == block.grid;
  });
  core.exception = thread.state.exception;
  core.block = block.index;
  core.thread = thread.state.index;
  // A failed assertion stops its thread at once.
  core.is_exact = warp.has_error_pc != 0 || core.exception == warp_assert;

  DeviceCode code(fd, sections, grid.module);
  if (const auto entry = code.find(grid.entry)) core.kernel = entry->functions.innermost.name;
  std::vector<std::uint64_t> addresses{warp.has_error_pc != 0 ? warp.error_pc : thread.state.pc};
  const auto function_at = [&](std::uint64_t address) {
    const auto place = code.find(address);
    return place ? place->functions.innermost.start : 0;
  };
  // The thread runs on after a fault. If it has left the function, its callers are another's.
  if (function_at(addresses.front()) == function_at(thread.state.pc))
    std::ranges::copy(calls_of(sections, thread), std::back_inserter(addresses));
  core.stack = code.frames_at(addresses);
}

// If the warps that faulted have exited, only their SM remembers. With no fault, names a kernel.
void describe_sm(int fd, CoreSections& sections, GpuCore& core) {
  cudacore::SmRow faulted{};
  sections.for_each(cudacore::sm_table, [&](const CoreSection& table) {
    for (const cudacore::SmRow& sm : sections.rows_of<cudacore::SmRow>(table)) {
      if (sm.exception != 0 && (faulted.exception == 0 || faulted.has_error_pc == 0)) faulted = sm;
    }
    return true;
  });
  const auto grid = find_grid(sections, [](auto, const auto&) { return true; });
  DeviceCode code(fd, sections, grid.module);
  core.exception = faulted.exception;
  if (faulted.exception == 0) {
    if (const auto entry = code.find(grid.entry)) core.kernel = entry->functions.innermost.name;
  } else if (faulted.has_error_pc != 0) {
    core.is_exact = true;
    core.stack = code.frames_at({faulted.error_pc});
    const auto place = code.find(faulted.error_pc);
    if (place && place->functions.kernel) core.kernel = place->functions.kernel->name;
  }
}

}  // namespace

bool is_gpu_core(int fd) {
  Elf64_Half machine = 0;
  return pread(fd, &machine, sizeof(machine), offsetof(Elf64_Ehdr, e_machine)) > 0 &&
         machine == cuda_machine;
}

GpuCore read_gpu_core(int fd, const std::string& name) {
  CoreSections sections(fd, name);
  GpuCore core;
  if (const auto thread = first_faulted_thread(sections, core.faulted_threads)) {
    describe_thread(fd, sections, *thread, core);
  } else {
    describe_sm(fd, sections, core);
  }
  if (!core.stack.empty() && !core.kernel.empty() && core.stack.back().function != core.kernel)
    core.stack.push_back({{.function = core.kernel}});
  return core;
}

}  // namespace cutriage::symbols
