// Runs a Vectorscan database of `prepared_rules`.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

struct hs_database;
struct hs_scratch;

namespace cutriage::analyzer {

class PreparedDatabase {
 public:
  // None without Vectorscan, with another version of it, and on x86-64 without SSE4.2.
  static std::optional<PreparedDatabase> open(const char* bytes);

  // Appends the id of each pattern in `text`, once. No exception may pass through Vectorscan, so
  // `ids` must have room for all.
  void scan(std::string_view text, std::vector<unsigned>& ids);

 private:
  const hs_database* database_ = nullptr;
  std::shared_ptr<hs_scratch> scratch_;
};

}  // namespace cutriage::analyzer
