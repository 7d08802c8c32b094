#include "driver/core_dump.h"

#include <elf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>

#include "driver/cubin.h"
#include "machine.h"

namespace cudasim {
namespace {

using U64 = std::uint64_t;

constexpr unsigned instruction_size = 16;
constexpr unsigned lanes = 32;

// CudbgSectionHeaderTypes
enum Type : std::uint32_t {
  registers = SHT_LOUSER + 5,
  relocated_cubin = SHT_LOUSER + 7,
  devices = SHT_LOUSER + 9,
  contexts,
  sms,
  grids,
  blocks,
  warps,
  threads,
  modules,
  predicates,
};

struct Exception {
  unsigned number;
  const char* name;
};

// Errors that no exception gives, such as those of ECC, leave no dump.
std::optional<Exception> exception_for(unsigned error) {
  switch (error) {
    case 700:
      return {{14, "WARP_ILLEGAL_ADDRESS"}};
    case 710:
      return {{12, "WARP_ASSERT"}};
    case 714:
      return {{9, "WARP_HARDWARE_STACK_OVERFLOW"}};
    case 715:
    case 719:
      return {{4, "WARP_ILLEGAL_INSTRUCTION"}};
    case 716:
      return {{6, "WARP_MISALIGNED_ADDRESS"}};
    case 717:
      return {{7, "WARP_INVALID_ADDRESS_SPACE"}};
    case 718:
      return {{8, "WARP_INVALID_PC"}};
    default:
      return std::nullopt;
  }
}

// Kernels do not run here. An assertion fails at the first call, and anything else at the first
// store to global memory, or else at the first load. nvdisasm shows these operation codes.
U64 faulting_offset(const std::string& code, bool is_assertion) {
  constexpr unsigned call = 0x143;
  constexpr unsigned store = 0x186;
  constexpr unsigned load = 0x181;
  for (const unsigned wanted : {is_assertion ? call : store, load}) {
    for (std::size_t at = 0; at + instruction_size <= code.size(); at += instruction_size) {
      std::uint16_t start = 0;
      std::memcpy(&start, &code[at], sizeof(start));
      if ((start & 0x1ffU) == wanted) return at;
    }
  }
  return 0;
}

// The rows are those of driver 346, which every reader must take. Sections count from 1.
std::string dump_of(const CUDA_KERNEL_NODE_PARAMS& launch, const LoadedCubin& cubin,
                    unsigned exception, U64 pc) {
  const std::string model = '\0' + gpu_name(0) + '\0';
  const std::string strings = model + "sm_" + std::to_string(cubin.capability) + '\0';
  const unsigned last = (launch.blockDimX * launch.blockDimY * launch.blockDimZ) - 1;
  const unsigned lane = last % lanes;
  const unsigned host_thread = syscall(SYS_gettid);
  const U64 id = 1;  // of the context, the module and the grid
  const U64 none = 0;
  const U64 ahead = pc + instruction_size;
  const auto table = [](const char* name, Type type, const std::string& row, unsigned parent) {
    return ElfSection{std::string(".cudbg.") + name, type, row, parent, 0, row.size()};
  };
  return elf_file(
      ET_CORE,
      {{".strtab", SHT_STRTAB, strings},
       table("devtbl", devices,
             bytes_of(U64{1}, U64{1}, U64{model.size()}, 0U, pci_bus(0), 0U, 1U, 64U, lanes, 255U,
                      8U, cubin.capability / 10, cubin.capability % 10, instruction_size, 0U),
             0),
       table("ctxtbl.dev0", contexts, bytes_of(id, none, none, none, 0U, host_thread), 2),
       table("modtbl.dev0.ctx0", modules, bytes_of(id), 3),
       {".cudbg.relfimg.dev0.ctx0", relocated_cubin, cubin.image, 4},
       table("gridtbl.dev0", grids,
             bytes_of(id, id, cubin.entry, cubin.entry, id, none, none, 0U, 0U, 2U, 32U,
                      launch.gridDimX, launch.gridDimY, launch.gridDimZ, launch.blockDimX,
                      launch.blockDimY, launch.blockDimZ, 0U, host_thread),
             2),
       table("smtbl.dev0", sms, bytes_of(none), 2),
       table("ctatbl.dev0.sm0", blocks,
             bytes_of(id, launch.gridDimX - 1, launch.gridDimY - 1, launch.gridDimZ - 1, 0U), 7),
       table("wptbl.dev0.sm0.cta0", warps,
             bytes_of(pc, last / lanes, 1U << lane, 1U << lane, 0U, 1U, 0U), 8),
       table("lntbl.dev0.sm0.cta0.wp0", threads,
             bytes_of(ahead, ahead - cubin.entry, lane, launch.blockDimX - 1, launch.blockDimY - 1,
                      launch.blockDimZ - 1, exception, 0U, 0U, 0U),
             9),
       {".cudbg.regs.dev0.sm0.cta0.wp0.ln0", registers, std::string(128, '\0'), 10},
       {".cudbg.pred.dev0.sm0.cta0.wp0.ln0", predicates, std::string(32, '\0'), 10}});
}

}  // namespace

void dump_core(CUresult error, const CUDA_KERNEL_NODE_PARAMS& launch) {
  std::string path = setting("CUDA_COREDUMP_FILE");
  const std::optional<Exception> exception = exception_for(error);
  if (setting("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != "1" || path.empty() || !exception) return;
  if (const std::size_t place = path.find("%p"); place != std::string::npos)
    path.replace(place, 2, std::to_string(getpid()));

  const Kernel& kernel = kernel_at(launch.func);
  const LoadedCubin cubin = load_cubin(kernel);
  const U64 pc = cubin.entry + faulting_offset(cubin.code, exception->number == 12);
  if (setting("CUDA_COREDUMP_SHOW_PROGRESS") == "1") {
    std::fprintf(
        stderr,
        "[00:00:00.000000] coredump: Detected an exception of type CUDBG_EXCEPTION_%s (%u)\n"
        "[00:00:00.000000] coredump:   - PC 0x%" PRIx64
        "\n"
        "[00:00:00.000000] coredump: Stack trace (lane masks: active 0x1, valid 0x1):\n"
        "[00:00:00.000000] coredump:   #0\t0x%" PRIx64 "\t%s\n",
        exception->name, exception->number, pc, pc + instruction_size, kernel.name.c_str());
  }
  std::ofstream(path, std::ios::binary) << dump_of(launch, cubin, exception->number, pc);
  if (setting("CUDA_COREDUMP_GENERATION_FLAGS").find("skip_abort") == std::string::npos)
    std::abort();
}

}  // namespace cudasim
