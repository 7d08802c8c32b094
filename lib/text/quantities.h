// Numbers as programs print them, and as reports do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cutriage::inline text {

// Also hexadecimal with 0x, commas between thousands, nan and inf.
std::optional<double> parse_number(std::string_view text);

// "512", "20.00 MiB", "1.5G", "64kB". Every unit is a power of 1024, as frameworks and GPU makers
// mean it whichever way they spell it.
std::optional<double> parse_size(std::string_view text);

// "1558M", "7B", "1.3e9": powers of 1000.
std::optional<double> parse_count(std::string_view text);

// "90", "90s", "500ms", "10m", "10min", "1.5h", "2d".
std::optional<double> parse_seconds(std::string_view text);

// The product of the whole numbers in "1,1,1024,1024".
std::optional<double> parse_shape(std::string_view text);

std::string format_size(double bytes);
std::string size_text(std::uint64_t bytes);
std::string format_number(double number);

// "1.5 s", "12 min 3 s", "2 d 4 h". Rounds down.
std::string duration_text(std::uint64_t nanoseconds);

// "SIGSEGV"; "signal 40" for one with no name.
std::string signal_name(int signal);

}  // namespace cutriage::inline text
