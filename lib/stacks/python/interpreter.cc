#include "lib/stacks/python/interpreter.h"

namespace cutriage::stacks::python {
namespace {

std::uint32_t version_of(const Memory& memory, std::uint64_t link_map) {
  const auto find = [&](std::string_view name) {
    return find_export(memory, link_map, name).address;
  };
  if (const std::uint64_t version = find("Py_Version"); version != 0) {
    return memory.value_at<std::uint32_t>(version).value_or(0);
  }
  // Earlier versions are told apart by a function that each was the first to have.
  if (find("PyConfig_SetWideStringList") == 0) return 0x030700f0;
  if (find("_PyInterpreterState_GetConfig") == 0) return 0x030800f0;
  return find("_PyInterpreterState_SetConfig") == 0 ? 0x030900f0 : 0x030a00f0;
}

// From 2.34 on, glibc exports for debuggers the field's size, count and offset.
std::uint32_t tid_offset(const Memory& memory, std::uint64_t link_map) {
  const std::uint64_t field = find_export(memory, link_map, "_thread_db_pthread_tid").address;
  if (field == 0) return 0;
  return memory.value_at<std::uint32_t>(field + (2 * sizeof(std::uint32_t))).value_or(0);
}

}  // namespace

Interpreter find_interpreter(const Memory& memory, std::uint64_t link_map) {
  if (find_export(memory, link_map, "PyEval_EvalCode").address == 0) return {};
  const Export evaluator = find_export(memory, link_map, "_PyEval_EvalFrameDefault");
  Interpreter interpreter{.version = version_of(memory, link_map),
                          .runtime = find_export(memory, link_map, "_PyRuntime").address,
                          .code_type = find_export(memory, link_map, "PyCode_Type").address,
                          .tid_offset = tid_offset(memory, link_map),
                          .evaluator_start = evaluator.address,
                          .evaluator_end = evaluator.address + evaluator.size};
  const auto layout = layout_of(memory, interpreter.version, interpreter.runtime);
  // Before 3.13, a build with Py_TRACE_REFS has a longer header on every object.
  const bool traces_references = layout && layout->minor < 13 &&
                                 find_export(memory, link_map, "_Py_ForgetReference").address != 0;
  interpreter.is_readable =
      layout && interpreter.runtime != 0 && interpreter.code_type != 0 && !traces_references;
  interpreter.layout = layout.value_or(Layout{});
  return interpreter;
}

}  // namespace cutriage::stacks::python
