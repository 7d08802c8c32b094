// Each option of `run` has a variable, for those who cannot change the command line.
#pragma once

#include <string>
#include <vector>

namespace cutriage::cli {

// CUTRIAGE_HANG_TIMEOUT for hang-timeout.
std::string variable_of(const std::string& option);

// None if it is unset or empty. A list has colons between its items.
std::vector<std::string> values_of(const std::string& variable, bool is_list);

bool is_turned_off();

// Changes the variables for the job, in which there may be another `cutriage run`.
void prepare_variables_for_job();

}  // namespace cutriage::cli
