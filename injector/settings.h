// What the environment said when the process started. The job may change or clear it later.
#pragma once

#include <string_view>

#include "injector/fixed_text.h"

namespace cutriage::injector {

inline constexpr std::string_view out_prefix = "CUTRIAGE_OUT=";

struct Settings {
  // The families of hooks. All are off until start-up, and CUTRIAGE_DISABLE keeps them so.
  bool cuda = false;
  bool tensors = false;
  bool launch_sites = false;
  bool heap = false;
  bool crash = false;
  bool terminal = false;

  // Under a supervisor.
  std::uint64_t tracer = 0;
  FixedText<100> socket;
  FixedText<256> terminals;
  Path job_folder;

  Path out;  // under a bare preload
};

extern constinit Settings settings;

void read_settings();

// The value in the present environment, or empty. Programs such as bash define their own getenv.
std::string_view variable(std::string_view name);

}  // namespace cutriage::injector
