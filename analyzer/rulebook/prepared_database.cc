#include "analyzer/rulebook/prepared_database.h"

#include <memory>
#include <stdexcept>

#include "analyzer/rulebook/prepared_rules.h"

#ifdef CUTRIAGE_VECTORSCAN
#include <hs.h>

namespace cutriage::analyzer {
namespace {

// Vectorscan accepts any x86-64 processor with SSSE3, but its code for those dies of SIGILL.
bool can_run_vectorscan() {
#ifdef __x86_64__
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
#else
  return true;
#endif
}

// Never freed, since another thread may still be reading a log as the program exits.
const hs_database_t* prepared_database() {
  static const hs_database_t* const database = [] {
    const std::string_view bytes = prepared_rules.database;
    hs_database_t* loaded = nullptr;
    if (!bytes.empty() && can_run_vectorscan())
      hs_deserialize_database(bytes.data(), bytes.size(), &loaded);
    return loaded;
  }();
  return database;
}

}  // namespace

bool has_prepared_database() { return prepared_database() != nullptr; }

void scan_prepared_database(std::string_view zeroed, std::vector<unsigned>& ids) {
  thread_local const std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)> scratch(
      [] {
        hs_scratch_t* allocated = nullptr;
        hs_alloc_scratch(prepared_database(), &allocated);
        return allocated;
      }(),
      hs_free_scratch);
  // No exception may pass through Vectorscan. It reports each pattern at most once.
  ids.reserve(ids.size() + prepared_rules.patterns.size());
  const auto note = [](unsigned id, auto /*from*/, auto /*to*/, unsigned /*flags*/, void* found) {
    static_cast<std::vector<unsigned>*>(found)->push_back(id);
    return 0;
  };
  if (hs_scan(prepared_database(), zeroed.data(), zeroed.size(), 0, scratch.get(), note, &ids) !=
      HS_SUCCESS)
    throw std::runtime_error("Vectorscan could not search a line");
}

}  // namespace cutriage::analyzer
#else
namespace cutriage::analyzer {

bool has_prepared_database() { return false; }

void scan_prepared_database(std::string_view /*zeroed*/, std::vector<unsigned>& /*ids*/) {
  throw std::logic_error("this build has no Vectorscan");
}

}  // namespace cutriage::analyzer
#endif
