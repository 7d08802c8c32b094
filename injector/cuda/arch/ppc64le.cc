#include "injector/cuda/dlsym_hook.h"

const char* const cutriage::injector::cuda::first_dlsym_version = "GLIBC_2.17";

asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .p2align 4
dlsym:
  .cfi_startproc
  addis 2, 12, .TOC. - dlsym@ha
  addi 2, 2, .TOC. - dlsym@l
  .localentry dlsym, . - dlsym
  mflr 0
  std 0, 16(1)
  stdu 1, -48(1)
  .cfi_def_cfa_offset 48
  .cfi_offset 65, 16
  std 3, 32(1)
  std 4, 40(1)
  bl cutriage_route_dlsym
  nop
  mr 5, 3
  mr 12, 4
  ld 3, 32(1)
  ld 4, 40(1)
  addi 1, 1, 48
  .cfi_def_cfa_offset 0
  ld 0, 16(1)
  mtlr 0
  .cfi_restore 65
  cmpdi 5, 0
  beq 1f
  mr 3, 5
  blr
1:
  mtctr 12
  bctr
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
