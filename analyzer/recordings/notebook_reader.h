// Narrows the recording of a Jupyter kernel to one cell. The process runs many cells and survives
// their failures, so the rest of its recording is no evidence.
#pragma once

#include <filesystem>
#include <string>

#include "analyzer/recordings/job_reader.h"
#include "lib/recording/store/notebook.h"

namespace cutriage::analyzer {

// These are steps of job_reader.h, for a folder that has a notebook.

// The process file as it was at the end of the notebook's activity.
std::filesystem::path file_at_end_of(const recording::Activity& activity,
                                     const std::filesystem::path& process_file);
// Drops the failures and processes of other cells, and names frames by their cells.
void keep_to_activity(const recording::Activity& activity, RecordedFolder& folder);
// Returns the cell's last line of output.
std::string read_cell_output(const recording::Activity& activity, const RecordedFolder& folder,
                             LogFormats& formats, Evidence& evidence);
// After all other events have been added.
void add_notebook(const recording::Notebook& notebook, Evidence& evidence);

// The rest of a sentence, such as " was running In[3], which starts with: fit(model)".
std::string activity_text(const recording::Activity& activity);

// `folder` is that of a Jupyter kernel that is still running.
Evidence read_cell_error(const std::filesystem::path& folder, const recording::CellError& error,
                         LogFormats& formats, const StackNamer& name_stacks);

}  // namespace cutriage::analyzer
