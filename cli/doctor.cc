#include "platforms/doctor/doctor.h"
#include "cli/commands.h"

namespace cutriage::cli {

Command doctor_command() {
  static pipeline::Output output;
  static std::string python;
  return {.name = "doctor",
          .description = "Say what will work on this machine, and how to fix the rest",
          .examples = R"(
  cutriage doctor
  srun --gpus 1 cutriage doctor --python .venv/bin/python)",
          .options = {format_option(output, data_formats), output_option(output),
                      python_option(python)},
          .action = [] { return doctor::examine_machine(python, output); }};
}

}  // namespace cutriage::cli
