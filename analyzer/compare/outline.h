// What can be compared of one run, in one form for recordings and logs.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/model/report_texts.h"
#include "lib/recording/store/software.h"

namespace cutriage::analyzer {

// Sizes are bytes.
struct MemoryUse {
  double peak = 0;
  std::optional<double> steady;
  std::optional<double> limit;
};

// What one rank has of one GPU; or, from nvidia-smi, what all processes have.
struct GpuUse : MemoryUse {
  std::optional<int> rank;
  std::string host;
  std::optional<int> device;
  std::vector<double> utilization;  // samples, in percent
};

// Summed over the processes.
struct SiteUse {
  bool on_gpu = false;
  std::string function;
  std::string file;  // without its folder; or the module
  int line = 0;
  double bytes = 0;
};

struct Outline {
  std::string name;          // its path
  bool is_recorded = false;  // whether some process has a recording
  bool failed = false;
  std::string cause;
  std::string summary;
  std::vector<std::string> command;  // empty if it is not known

  // "recording", "nvidia-smi" or "log". Each counts differently.
  std::string gpu_source;
  std::vector<GpuUse> gpus;  // those in use
  std::optional<MemoryUse> host;
  std::vector<SiteUse> sites;
  std::map<std::string, double> tensors;  // by class, at the peak of each GPU

  std::map<std::string, std::string> variables;
  bool has_all_variables = false;                       // so a missing variable was not set
  std::set<std::string> set_within;                     // by the job, whatever it was given
  std::map<std::string, recording::Software> software;  // by name
};

// `evidence` is what `report` was made of; its processes are not used. Secrets are masked.
Outline outline_of(const std::string& name, const Evidence& evidence, const Report& report);
// Fills in the GPUs, the host and the sites, each from the best source that has them.
void outline_memory(const Evidence& evidence, const Report& report, Outline& outline);

// Every string but ids, such as the cause.
void for_each_text(Outline& outline, const TextVisitor& visit);

}  // namespace cutriage::analyzer
