// On a network file system a mapped file is slow, and a stalled server would stall the job. So the
// job records on a local disk, and a child copies what is there to the run folder, since the node's
// disk may go with the job.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace cutriage::supervisor {

// Judges by the folder, or by its nearest ancestor that exists.
bool is_on_network(const std::filesystem::path& folder);

// The child copies now and then, at once after a crash or a snapshot, and often while memory is
// short. If the supervisor is killed, it copies once more and removes the spool. It keeps `mark`
// open.
pid_t start_copying(const std::filesystem::path& spool, const std::filesystem::path& destination,
                    int mark);

// Makes `destination` hold what `spool` does. Throws if it cannot.
void copy_spool(const std::filesystem::path& spool, const std::filesystem::path& destination);

void remove_spool(const std::filesystem::path& spool);

}  // namespace cutriage::supervisor
