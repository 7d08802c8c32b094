# pip hides all that a build prints, unless it has -v. Only the terminal itself reaches the user.
if(CMAKE_TOOLCHAIN_FILE MATCHES "portable.cmake$")
  set(notice "Using the compiler and libraries of conda-forge, which take 1 GB in ~/.cache/cutriage.")
else()
  set(notice "Compiling cutriage takes about 5 minutes on 2 cores. pip install -v shows each step.")
endif()
execute_process(COMMAND sh -c [[printf '\n  %s\n  ' "$0" >/dev/tty]] "${notice}" ERROR_QUIET)
