#include "analyzer/rulebook/prepared_database.h"

#include <stdexcept>

#ifdef CUTRIAGE_VECTORSCAN
#include <hs.h>

// On x86-64, hs_scan() picks one of several versions. In Vectorscan 5.4.9, the one for AVX2 misses
// some matches at certain offsets, so the one for SSE4.2 is called by name where it exists.
extern "C" [[gnu::weak]] decltype(hs_scan) corei7_hs_scan;

namespace cutriage::analyzer {

std::optional<PreparedDatabase> PreparedDatabase::open(const char* bytes) {
#ifdef __x86_64__
  // Vectorscan accepts any x86-64 processor with SSSE3, but its code for those dies of SIGILL.
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return std::nullopt;
#endif
  PreparedDatabase opened;
  opened.database_ = reinterpret_cast<const hs_database_t*>(bytes);
  hs_scratch_t* scratch = nullptr;
  if (hs_alloc_scratch(opened.database_, &scratch) != HS_SUCCESS) return std::nullopt;
  opened.scratch_.reset(scratch, hs_free_scratch);
  return opened;
}

void PreparedDatabase::scan(std::string_view text, std::vector<unsigned>& ids) {
  const auto note = [](unsigned id, auto /*from*/, auto /*to*/, unsigned /*flags*/, void* found) {
    static_cast<std::vector<unsigned>*>(found)->push_back(id);
    return 0;
  };
  const auto search = &corei7_hs_scan != nullptr ? &corei7_hs_scan : &hs_scan;
  if (search(database_, text.data(), text.size(), 0, scratch_.get(), note, &ids) != HS_SUCCESS)
    throw std::runtime_error("Vectorscan could not search a line");
}

}  // namespace cutriage::analyzer
#else
namespace cutriage::analyzer {

std::optional<PreparedDatabase> PreparedDatabase::open(const char* /*bytes*/) { return {}; }

void PreparedDatabase::scan(std::string_view /*text*/, std::vector<unsigned>& /*ids*/) {
  throw std::logic_error("this build has no Vectorscan");
}

}  // namespace cutriage::analyzer
#endif
