// Each option of `run` has a variable, for those who cannot change the command line.
#pragma once

#include <string>
#include <vector>

namespace cutriage::pipeline {

// CUTRIAGE_HANG_TIMEOUT for hang-timeout.
std::string variable_of(const std::string& option);

// What the option's variable holds. None if it is unset or empty. Only CUTRIAGE_RULES can have
// several values, with colons between them.
std::vector<std::string> inherited_values(const std::string& option);

// Whether CUTRIAGE_OFF asks for jobs to run unwatched.
bool is_turned_off();

// Changes the variables for the job, in which there may be another `cutriage run`.
void prepare_variables_for_job();

}  // namespace cutriage::pipeline
