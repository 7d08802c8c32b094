// Writes a process file in place. Everything here is signal-safe and allocates nothing. Each
// record becomes visible through one last store, so a kill at any moment leaves a readable file.
#pragma once

#include <string_view>

#include "lib/recording/format/process_format.h"

namespace cutriage::recording {

// Makes the file recognizable. Call it once the rest of the header is there.
void seal_header(layout::Header& header);

// Keeps those of `variables` that are on the allow-list.
void store_environment(layout::Header& header, const char* const* variables);

// Null when live threads own every ring. The ring of an ended thread is reused last.
layout::CallRing* claim_ring(layout::ProcessFile& file, std::int32_t tid);
void release_ring(layout::CallRing& ring);

// Only the ring's thread may call this. The caller stores the result when the call returns.
template <std::invocable<layout::Call&> Fill>
layout::Call& begin_call(layout::CallRing& ring, Fill fill) {
  layout::Call& slot = ring.calls[ring.count % ring.calls.size()];
  fill(slot);
  publish(ring.count, ring.count + 1);
  return slot;
}

inline layout::Call& begin_call(layout::CallRing& ring, const layout::Call& call) {
  return begin_call(ring, [&](layout::Call& slot) { slot = call; });
}

layout::Failure& append_failure(layout::FailureLog& log, const layout::Failure& failure);

// Null when the table is full. The caller publishes `written`.
layout::Crash* claim_crash(layout::CrashTable& table);

// One thread at a time: begin a scan, report each loaded module, and end the scan or begin anew.
// Until it ends, other threads still find the modules of the previous scan.
void begin_module_scan(layout::ModuleTable& table);
void end_module_scan(layout::ModuleTable& table);
// Marks a module of the previous scan as still loaded. False if there is no such module.
bool keep_module(layout::ModuleTable& table, const layout::Module& module);
void add_module(layout::ModuleTable& table, layout::Module module, std::string_view path);

// Searches the modules of the latest scan. Null if none holds `address`.
const layout::Module* module_at(const layout::ModuleTable& table, std::uint64_t address);
std::string_view path_of(const layout::ModuleTable& table, const layout::Module& module);

}  // namespace cutriage::recording
