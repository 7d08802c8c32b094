// The JSON files of a run folder. Heavy: include it from .cc files only.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "recording/files.h"
#include "recording/process_format.h"
#include "recording/run_folder.h"

namespace cutriage::recording {

template <typename T>
void write_json_file(const std::filesystem::path& path, const T& content) {
  nlohmann::json document = content;
  document["format"] = format_version;
  replace_file(path, document.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

template <typename T>
T read_json_file(const std::filesystem::path& path) {
  try {
    const auto document = nlohmann::json::parse(read_file(path));
    require_known_format(document.at("format").get<std::uint32_t>(), path.string());
    return document.get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("{} is damaged: {}", path.string(), error.what()));
  }
}

}  // namespace cutriage::recording
