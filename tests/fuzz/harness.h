// What the fuzz targets share. A target fails by a sanitizer's finding, by running out of time or
// memory, or by any exception but those that the product turns into one line for the user.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace cutriage::fuzz {

// Each target defines this.
void try_input(std::string_view input);

// The same folder each time, emptied.
std::filesystem::path empty_folder();
void write_file(const std::filesystem::path& path, std::string_view content);

// Does what `cutriage analyze` does, with the built-in rules, and renders the report in a format
// that the size of the input chooses.
void analyze(const std::filesystem::path& path);

void require_named(const std::filesystem::path& input, std::string_view error);
[[noreturn]] void fail(std::string_view problem);

}  // namespace cutriage::fuzz
