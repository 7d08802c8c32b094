#include "injector/cuda/dlsym_hook.h"

const char* const cutriage::injector::cuda::first_dlsym_version = "GLIBC_2.2.5";

asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .p2align 4
dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_def_cfa_offset 32
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call cutriage_route_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_def_cfa_offset 8
  test %rax, %rax
  jz 1f
  ret
1:
  jmp *%rdx
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
