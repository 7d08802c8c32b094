#include "lib/recording/store/output_times.h"

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

CUTRIAGE_STORED(OutputBurst, after_ns, until_ns, end)
CUTRIAGE_STORED(StreamTimes, bursts, has_other_writers)
CUTRIAGE_STORED(OutputTimes, streams)

void write_output_times(const std::filesystem::path& folder, const OutputTimes& times) {
  write_json_file(folder / output_times_name, times);
}

OutputTimes read_output_times(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / output_times_name;
  return exists(file) ? read_json_file<OutputTimes>(file) : OutputTimes();
}

}  // namespace cutriage::recording
