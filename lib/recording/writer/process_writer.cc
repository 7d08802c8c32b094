#include "lib/recording/writer/process_writer.h"

#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"

namespace cutriage::recording {

using layout::CallRing;

void seal_header(layout::Header& header) {
  header.version = format_version;
  header.file_size = sizeof(layout::ProcessFile);
  std::atomic_thread_fence(std::memory_order_release);
  store_text(header.magic, process_magic);
}

void store_environment(layout::Header& header, const char* const* variables) {
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    const std::string_view variable = *variables;
    const auto room = std::span(header.environment).subspan(header.environment_size);
    if (variable.size() >= room.size() || !may_record(variable)) continue;
    store_text(room, variable);
    const std::size_t size = secrets::mask_secrets(room.first(variable.size()));
    publish(header.environment_size, header.environment_size + size + 1);
  }
}

CallRing* claim_ring(layout::ProcessFile& file, std::int32_t tid) {
  for (const std::uint32_t wanted : {CallRing::unused, CallRing::released}) {
    for (CallRing& ring : file.rings) {
      std::uint32_t state = wanted;
      if (!std::atomic_ref(ring.state).compare_exchange_strong(state, CallRing::owned)) continue;
      publish(ring.count, 0);
      ring.tid = tid;
      return &ring;
    }
  }
  std::atomic_ref(file.header.unrecorded_threads).fetch_add(1);
  return nullptr;
}

void release_ring(CallRing& ring) { publish(ring.state, CallRing::released); }

layout::Failure& append_failure(layout::FailureLog& log, const layout::Failure& failure) {
  constexpr std::size_t head = layout::FailureLog::kept_from_start;
  const std::uint64_t index = std::atomic_ref(log.count).fetch_add(1);
  layout::Failure& slot =
      log.failures[index < head ? index : head + ((index - head) % (log.failures.size() - head))];
  publish(slot.number, 0);
  slot = failure;
  publish(slot.number, index + 1);
  return slot;
}

layout::Crash* claim_crash(layout::CrashTable& table) {
  const std::uint64_t index = std::atomic_ref(table.count).fetch_add(1);
  return index < table.crashes.size() ? &table.crashes[index] : nullptr;
}

void begin_module_scan(layout::ModuleTable& table) {
  for (layout::Module& known : std::span(table.modules.data(), table.count)) {
    known.last_generation = std::min(known.last_generation, table.generation);
  }
}

void end_module_scan(layout::ModuleTable& table) {
  publish(table.generation, table.generation + 1);
}

bool keep_module(layout::ModuleTable& table, const layout::Module& module) {
  for (layout::Module& known : std::span(table.modules.data(), table.count)) {
    if (known.last_generation >= table.generation && known.start == module.start &&
        known.end == module.end && known.build_id == module.build_id) {
      known.last_generation = table.generation + 1;
      return true;
    }
  }
  return false;
}

void add_module(layout::ModuleTable& table, layout::Module module, std::string_view path) {
  if (table.count == table.modules.size() || path.size() > table.paths.size() - table.paths_size) {
    table.overflowed = 1;
    return;
  }
  module.first_generation = module.last_generation = table.generation + 1;
  module.path_offset = table.paths_size;
  module.path_size = static_cast<std::uint16_t>(path.size());
  std::ranges::copy(path, table.paths.begin() + table.paths_size);
  table.paths_size += module.path_size;
  table.modules[table.count] = module;
  publish(table.count, table.count + 1);
}

const layout::Module* module_at(const layout::ModuleTable& table, std::uint64_t address) {
  for (const layout::Module& module : std::span(table.modules.data(), table.count)) {
    if (module.last_generation >= table.generation && module.start <= address &&
        address < module.end) {
      return &module;
    }
  }
  return nullptr;
}

std::string_view path_of(const layout::ModuleTable& table, const layout::Module& module) {
  return {&table.paths[module.path_offset], module.path_size};
}

}  // namespace cutriage::recording
