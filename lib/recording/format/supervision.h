// What the supervisor and the injector tell each other.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::recording {

// The job's own subfolder of the run folder.
inline constexpr const char* job_folder_variable = "CUTRIAGE_JOB_FOLDER";
// The name of the abstract socket that takes a CrashNotice. A descriptor would not do: jobs close
// those that they do not know.
inline constexpr const char* socket_variable = "CUTRIAGE_SOCKET";
// The supervisor's pid. Yama lets only ancestors trace a process, unless the process names another,
// and the supervisor's tracers are its siblings.
inline constexpr const char* tracer_variable = "CUTRIAGE_TRACER";
// "device:path" for each relay pty, with commas between: its device number, and the path of the
// terminal that it stands for.
inline constexpr const char* terminals_variable = "CUTRIAGE_TERMINALS";

// Suffix to the socket's name, for the socket that takes an empty datagram at a GPU out-of-memory.
inline constexpr const char* gpu_socket_suffix = "-gpu";
// Suffix for the socket that takes an empty datagram before a process creates its file.
inline constexpr const char* file_socket_suffix = "-file";
// Suffixes for the socket that a process calls before SIGTERM ends it, and the one that `dump`
// uses.
inline constexpr const char* stop_socket_suffix = "-stop";
inline constexpr const char* dump_socket_suffix = "-dump";
// Turns on the CUPTI back end if it is 1.
inline constexpr const char* cupti_variable = "CUTRIAGE_CUPTI";

// Sent by a crashing process, which then waits for one byte. A process that could not create its
// file leaves the name empty and sends the file's content next.
struct CrashNotice {
  std::uint32_t version;
  layout::Text<56> file_name;
  std::int32_t pid;  // gVisor may not report the peer's pid
};

// Sent by a process that SIGTERM is about to end, which then waits for the connection to close.
struct StopNotice {
  std::int32_t sender;
  std::int32_t pid;
};

}  // namespace cutriage::recording
