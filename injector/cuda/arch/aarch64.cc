#include "injector/cuda/dlsym_hook.h"

const char* const cutriage::injector::cuda::first_dlsym_version = "GLIBC_2.17";

asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .p2align 4
dlsym:
  .cfi_startproc
  hint 34  // bti c
  stp x29, x30, [sp, -32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, sp
  stp x0, x1, [sp, 16]
  bl cutriage_route_dlsym
  mov x2, x0
  mov x16, x1
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 32
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  cbz x2, 1f
  mov x0, x2
  ret
1:
  br x16
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
