// Turns GPU core dumps into events.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// Throws, naming the dump, if it is damaged.
void read_gpu_core(int fd, const std::string& name, Evidence& evidence);

// The dumps of a run folder. Each fault goes into `events`, just before its process's error.
void add_gpu_cores(const std::filesystem::path& folder, std::span<ProcessEvents> processes,
                   TimedEvents& events, Evidence& evidence);

}  // namespace cutriage::analyzer
