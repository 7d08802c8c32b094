#include "lib/text/quantities.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "lib/text/strings.h"

namespace cutriage::inline text {
namespace {

struct Quantity {
  double number;
  std::string unit;  // in lower case
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  std::string compact = lower_case(text);
  std::erase_if(compact, [](char each) { return is_in(each, ", _"); });
  const char* start = compact.data() + (compact.starts_with('+') ? 1 : 0);
  const char* end = compact.data() + compact.size();
  double number = 0;
  const auto result = compact.starts_with("0x")
                          ? std::from_chars(start + 2, end, number, std::chars_format::hex)
                          : std::from_chars(start, end, number);
  if (result.ec != std::errc()) return std::nullopt;
  return Quantity{number, std::string(result.ptr, end)};
}

// `units` has the factor of each suffix that is allowed.
std::optional<double> parse_with(std::string_view text,
                                 std::initializer_list<std::pair<std::string_view, double>> units) {
  const auto quantity = parse_quantity(text);
  for (const auto& [unit, factor] : units) {
    if (quantity && unit == quantity->unit) return quantity->number * factor;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) { return parse_with(text, {{"", 1}}); }

std::optional<double> parse_size(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  std::string_view unit = quantity->unit;
  const std::size_t prefix =
      unit.empty() ? std::string_view::npos : std::string_view("kmgtpe").find(unit[0]);
  double scale = 1;
  if (prefix != std::string_view::npos) {
    scale = std::pow(1024.0, static_cast<double>(prefix + 1));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  if (!unit.empty() && unit != "b" && unit != "byte" && unit != "bytes") return std::nullopt;
  return quantity->number * scale;
}

std::optional<double> parse_count(std::string_view text) {
  return parse_with(text, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"b", 1e9}, {"g", 1e9}, {"t", 1e12}});
}

std::optional<double> parse_seconds(std::string_view text) {
  if (contains(text, ",")) return std::nullopt;  // it may be meant as a decimal point
  return parse_with(
      text, {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
}

std::optional<double> parse_shape(std::string_view text) {
  double product = 1;
  for (std::size_t start = 0; (start = text.find_first_of("0123456789", start)) < text.size();) {
    std::uint64_t extent = 0;
    const auto result = std::from_chars(text.data() + start, text.data() + text.size(), extent);
    if (result.ec != std::errc()) return std::nullopt;
    product *= static_cast<double>(extent);
    start = result.ptr - text.data();
  }
  return product;
}

std::string format_size(double bytes) {
  if (!std::isfinite(bytes)) return "an unknown amount";
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  const bool whole = std::abs(bytes) >= 100;
  return whole ? fmt::format("{:.0f} {}", bytes, units[unit])
               : fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::string format_number(double number) {
  if (std::isnan(number)) return "unknown";
  const bool whole =
      std::abs(number) < 1e15 && (number == std::floor(number) || std::abs(number) >= 1000);
  return whole ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

std::string size_text(std::uint64_t bytes) { return format_size(static_cast<double>(bytes)); }

std::string duration_text(std::uint64_t nanoseconds) {
  using Unit = std::pair<std::uint64_t, std::string_view>;
  constexpr std::uint64_t second = 1'000'000'000;
  constexpr auto units = std::to_array<Unit>({{86400 * second, "d"},
                                              {3600 * second, "h"},
                                              {60 * second, "min"},
                                              {second, "s"},
                                              {1'000'000, "ms"},
                                              {1000, "µs"},
                                              {1, "ns"}});
  const auto* unit =
      std::ranges::find_if(units, [&](const Unit& each) { return each.first <= nanoseconds; });
  if (unit == units.end()) return "0";
  const auto [size, name] = *unit;
  const std::uint64_t whole = nanoseconds / size;
  const std::uint64_t rest = nanoseconds % size;
  if (size > second && rest >= unit[1].first)
    return fmt::format("{} {} {} {}", whole, name, rest / unit[1].first, unit[1].second);
  if (size <= second && whole < 100 && rest * 10 >= size)
    return fmt::format("{}.{} {}", whole, rest * 10 / size, name);
  return fmt::format("{} {}", whole, name);
}

std::string signal_name(int signal) {
  // The numbers are the same on x86-64, POWER and Arm.
  constexpr std::array names{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                             "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                             "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                             "XFSZ", "VTALRM", "PROF", "WINCH", "IO",   "PWR",  "SYS"};
  if (signal < 1 || signal > std::ssize(names)) return fmt::format("signal {}", signal);
  return std::string("SIG") + names[signal - 1];
}

}  // namespace cutriage::inline text
