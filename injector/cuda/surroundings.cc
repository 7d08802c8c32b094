#include "injector/cuda/surroundings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "injector/fixed_text.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

constexpr int most_ancestors = 15;

struct Status {
  FixedText<16> name;
  std::uint64_t parent = 0;
  std::uint64_t tracer = 0;
};

Status status_of(std::uint64_t pid) {
  FixedText<32> path;
  path << "/proc/" << pid << "/status";
  std::array<char, 256> buffer{};
  Status status;
  for (std::string_view text = File(path.c_str(), O_RDONLY).read(buffer); !text.empty();) {
    std::string_view value = take_until(text, '\n');
    const std::string_view key = take_until(value, '\t');
    if (key == "Name:") status.name << value;
    if (key == "PPid:") status.parent = parse_number(value);
    if (key == "TracerPid:") status.tracer = parse_number(value);
  }
  return status;
}

}  // namespace

void record_surroundings(recording::layout::ProcessFile& file) {
  // A script often sets CUDA_VISIBLE_DEVICES itself, after its file was made.
  recording::publish(file.header.environment_size, 0);
  recording::store_environment(file.header, environ);
  if (variable(recording::cupti_variable) == "1")
    file.cuda.back_end = recording::BackEnd::no_driver;

  // An NVBit tool may have any name.
  file.cuda.has_nvbit = dlsym(RTLD_DEFAULT, "nvbit_at_init") != nullptr ? 1 : 0;
  dlerror();

  Status status = status_of(getpid());
  if (status.tracer != 0)
    recording::store_text(file.cuda.tracer, status_of(status.tracer).name.view());
  FixedText<256> names;
  for (int count = 0; count < most_ancestors && status.parent != 0; ++count) {
    status = status_of(status.parent);
    names << status.name.view() << "\n";
  }
  recording::store_text(file.cuda.ancestors, names.view());
}

}  // namespace cutriage::injector::cuda
