// The JSON files of a run folder. Heavy: include it from .cc files only.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/os/files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"

// Declares the members of a stored struct. Reading ignores unknown keys and gives a missing one its
// default, so a new member whose default means "not known" needs no new format.
#define CUTRIAGE_STORED(...) NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(__VA_ARGS__)

namespace cutriage::recording {

template <typename T>
std::string json_text(const T& content) {
  nlohmann::json document = content;
  document["format"] = format_version;
  return document.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

// `name` is for the message.
template <typename T>
T parse_json(std::string_view text, const std::string& name) {
  try {
    const auto document = nlohmann::json::parse(text);
    require_known_format(document.at("format").get<std::uint32_t>(), name);
    return document.get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("{} is damaged: {}", name, error.what()));
  }
}

template <typename T>
void write_json_file(const std::filesystem::path& path, const T& content) {
  os::replace_file(path, json_text(content));
}

template <typename T>
T read_json_file(const std::filesystem::path& path) {
  return parse_json<T>(os::read_file(path), path.string());
}

}  // namespace cutriage::recording
