// The stacks of a process file: native frames as addresses, and Python frames by name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cutriage::recording {

namespace layout {
struct PythonStack;
struct SiteTable;
struct Stack;
}  // namespace layout

struct PythonFrame {
  std::string function;
  std::string file;
  int line = 0;
  unsigned evaluation = 0;  // which native call of the evaluator runs it; 0 is the innermost
};

struct PythonThread {
  int tid = 0;
  std::vector<PythonFrame> frames;
};

struct PythonStack {
  std::vector<PythonFrame> frames;   // innermost first
  std::uint32_t unread_version = 0;  // PY_VERSION_HEX of an interpreter that cannot be read
  std::vector<PythonThread> others;  // at a crash
  unsigned others_left_out = 0;
};

struct RawStack {
  std::vector<std::uint64_t> addresses;
  std::uint32_t module_generation = 0;
  PythonStack python;
};

struct SeenThread {
  int tid = 0;
  std::string name;
  bool is_running = false;        // it holds the GIL, or is not in a system call
  std::uint64_t page_faults = 0;  // since the supervisor attached
  RawStack stack;
};

// A snapshot of a process that did not crash.
struct LastSeen {
  std::uint64_t time_ns = 0;  // since the Unix epoch; 0 if there is none
  bool at_kill = false;
  std::vector<SeenThread> threads;
  std::string problem;  // why threads are missing, if any are
};

RawStack parse_stack(const layout::Stack& stored);
PythonStack parse_python_stack(const layout::PythonStack& stored);

// Empty if there is no such site.
RawStack parse_site(const layout::SiteTable& table, std::uint32_t site);

}  // namespace cutriage::recording
