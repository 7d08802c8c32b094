// Drops the passed tests from JUnit XML as it streams in, since their output is most of a large
// file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

class JUnitFailures {
 public:
  // Empty bytes mark the end.
  void feed(std::string_view bytes);

  [[nodiscard]] const std::string& xml() const { return xml_; }
  // How many line breaks were dropped before this place in xml().
  [[nodiscard]] std::uint64_t lines_dropped_before(std::size_t offset) const;

 private:
  void drop_test();

  std::string xml_;
  std::size_t test_start_ = std::string::npos;  // of the open test, unless it is to be kept
  std::map<std::size_t, std::uint64_t> dropped_;
  std::string pending_;       // not scanned yet
  std::string_view awaited_;  // the end of the open comment or CDATA section
};

}  // namespace cutriage::analyzer
