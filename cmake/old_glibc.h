// What the headers of glibc 2.17 lack. A portable build includes this ahead of each source file of
// lib/os, lib/symbols and supervisor.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#define NT_SIGINFO 0x53494749
#define NT_FILE 0x46494c45
#define MFD_CLOEXEC 1U

inline int memfd_create(const char* name, unsigned flags) {
  return static_cast<int>(syscall(SYS_memfd_create, name, flags));
}

#define PTRACE_EVENT_STOP 128
