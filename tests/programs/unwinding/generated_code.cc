// generated_code SCENARIO crashes in a function that generated x86-64 code has called, as under a
// JIT compiler. The scenarios differ in which unwinder can get past the generated frame.

#include <dlfcn.h>
#include <sys/mman.h>
#ifdef LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "../scenarios.h"

extern "C" void register_with_libgcc(void* tables) asm("__register_frame");

namespace {

using Bytes = std::initializer_list<std::uint8_t>;

// Each of the two functions calls its argument.
const Bytes without_frame_pointer{
    0x55,        // push %rbp
    0x31, 0xed,  // xor %ebp, %ebp
    0xff, 0xd7,  // call *%rdi
    0x5d,        // pop %rbp
    0xc3,        // ret
};
// libunwind does not believe a frame pointer that is more than 16 KiB from the stack pointer.
const Bytes with_large_frame{
    0x55,                          // push %rbp
    0x48, 0x89, 0xe5,              // mov %rsp, %rbp
    0x48, 0x81, 0xec, 0, 0, 1, 0,  // sub $0x10000, %rsp
    0xff, 0xd7,                    // call *%rdi
    0xc9,                          // leave
    0xc3,                          // ret
};

constexpr std::size_t page = 4096;

struct Generated {
  std::array<std::uint8_t, page> code;
  // An .eh_frame section for `without_frame_pointer`.
  struct {
    std::uint32_t length = 20;
    std::uint32_t id = 0;
    std::uint8_t version = 1;
    std::array<char, 3> augmentation{"zR"};
    // Code alignment 1, data alignment -8, return address in column 16, 4-byte relative addresses.
    std::array<std::uint8_t, 5> encoding{1, 0x78, 16, 1, 0x1b};
    // The CFA is %rsp + 8, and the return address is at CFA - 8.
    std::array<std::uint8_t, 7> rules{0x0c, 7, 8, 0x90, 1};
  } cie;
  struct {
    std::uint32_t length = 20;
    std::uint32_t back_to_cie = 28;
    std::int32_t to_code = -static_cast<std::int32_t>(page + 32);
    std::uint32_t code_size = without_frame_pointer.size();
    std::uint8_t augmentation_size = 0;
    // After the push, the CFA is %rsp + 16, and %rbp is at CFA - 16.
    std::array<std::uint8_t, 7> rules{0x41, 0x0e, 16, 0x86, 2};
  } fde;
  std::uint64_t terminator = 0;
  // libunwind's search table: the offsets of the function and of its FDE.
  std::array<std::int32_t, 2> index{0, page + 24};
};
static_assert(offsetof(Generated, fde) == page + 24 &&
              offsetof(Generated, terminator) == page + 48);

Generated* generated = nullptr;
int* volatile nowhere = nullptr;

void generate(Bytes code) {
  generated = static_cast<Generated*>(
      mmap(nullptr, sizeof(Generated), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  *generated = {};
  std::ranges::copy(code, generated->code.begin());
  mprotect(generated, page, PROT_READ | PROT_EXEC);
}

void unregistered() { generate(without_frame_pointer); }

void large_frame() { generate(with_large_frame); }

void libgcc_tables() {
  generate(without_frame_pointer);
  register_with_libgcc(&generated->cie);
}

void unreadable_libgcc_tables() {
  libgcc_tables();
  mprotect(&generated->cie, page, PROT_NONE);
}

void libunwind_tables() {
#ifdef LIBUNWIND
  generate(without_frame_pointer);
  const auto start = reinterpret_cast<unw_word_t>(generated);
  static unw_dyn_info_t info{};
  info.start_ip = start;
  info.end_ip = start + without_frame_pointer.size();
  info.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  info.u.rti.segbase = start;
  info.u.rti.table_len = sizeof(generated->index) / sizeof(unw_word_t);
  info.u.rti.table_data = start + offsetof(Generated, index);
  void* library = dlopen(LIBUNWIND, RTLD_NOW | RTLD_GLOBAL);
  reinterpret_cast<decltype(&_U_dyn_register)>(dlsym(library, "_U_dyn_register"))(&info);
#else
  std::exit(77);  // the test is skipped
#endif
}

}  // namespace

extern "C" {

[[gnu::noinline]] void crash_in_callback() { *nowhere = 1; }

[[gnu::noinline]] void call_generated_code() {
  reinterpret_cast<void (*)(void (*)())>(generated)(crash_in_callback);
}
}

int main(int /*count*/, char** arguments) {
  run_scenario({{"unregistered", unregistered},
                {"large_frame", large_frame},
                {"libgcc_tables", libgcc_tables},
                {"unreadable_libgcc_tables", unreadable_libgcc_tables},
                {"libunwind_tables", libunwind_tables}},
               arguments[1]);
  call_generated_code();
  return 0;
}
