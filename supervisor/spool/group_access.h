// Lets a group read a job's folder. Each file is created private, by whichever process, and is
// opened to the group afterwards.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace cutriage::supervisor {

// By number or name. Throws if none is found in time, or if this user cannot give files to it.
gid_t find_group(const std::string& name);

// Throws if the file system refuses.
void share_folder(const std::filesystem::path& folder, gid_t group);

// If the folder's group may read the folder, lets the group read this user's files in it.
void share_files(const std::filesystem::path& folder);

// The child shares each new file at once, since a kill may take all of cutriage.
pid_t start_sharing(const std::filesystem::path& folder);

}  // namespace cutriage::supervisor
