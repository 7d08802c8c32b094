# Limits on open files, threads, processes, mappings and the size of a file. everyday.yaml says what a sign is.

causes:
  job.limit: The job reached a limit on open files, threads, processes, mappings or the size of a file.

events:
  open_files: # of a recorded process that came near its limit
    limit: number
    open: number
    commonest: text # a path, a pattern of paths, or a kind such as "socket"
    commonest_count: number

define:
  open_files_of: |
    function(event)
      local own = last("open_files", function(o) return o.pid == event.pid end)
      return own.exists and own or largest("open_files", "open")
    end

shared:
  thread-fixes: &thread-fixes
    - when: not matches(words, "fork|BlockingIOError")
      text: Set OMP_NUM_THREADS and OPENBLAS_NUM_THREADS to the cores of one process. By default each rank and loader worker starts a thread for every core.
    - when: matches(words, "fork|BlockingIOError")
      text: Use fewer workers, and wait for each child process that has ended.
    - Raise ulimit -u, which counts all your threads on the machine, or the container's limit (pids.max; docker run --pids-limit).
    - If ulimit -v is set, raise it. Each thread's stack counts against it.

rules:
  - id: too-many-open-files
    cause: job.limit
    pattern:
      - 'Too many open files' # strerror(EMFILE) and strerror(ENFILE)
      - 'received 0 items of ancdata' # multiprocessing/reduction.py, when Linux cannot install a descriptor that was sent
      - 'system limit exceeded on number of (?:pipes|network connections|files) that can be open' # Open MPI's help files
    event: [python_error, exit_status]
    let:
      sign: sign_for(event, "too-many-open-files")
      words: words_of(event, sign)
      held: open_files_of(event)
      of_machine: matches(words, "open files in system")
      # One file, or sockets or pipes, rather than many files that may all be needed.
      is_hoarded: held.commonest_count >= held.limit / 2 and not matches(held.commonest, "^/dev/shm/torch_|^/memfd:")
      shares_tensors: >-
        matches(held.commonest, "^/dev/shm/torch_") or not is_hoarded and
        (matches(words, "ancdata|shared memory|workers is no longer") or has_file(frames, "multiprocessing/(reduction|resource_sharer)"))
    when: sign.exists
    fallback: true
    confidence: likely
    certain_when: kind == "python_error" and (held.exists or not matches(words, "ancdata"))
    summary: >-
      {of_machine and "The machine reached its limit on open files (fs.file-max)" or
       "A process reached its limit " .. (held.exists and "of " .. number(held.limit) or "on") .. " open files (ulimit -n)"}{in_site}.
    cite: [sign, held]
    evidence:
      - when: matches(words, "ancdata")
        text: A process that cannot open another descriptor gets this error when a loader worker sends it a tensor.
    fixes:
      - when: is_hoarded
        text: >-
          Close what the job opens, for example with a `with` block: {number(held.commonest_count)} of the descriptors are
          {held.commonest}. If they are leaked, a higher limit only delays the failure.
      - when: shares_tensors
        text: Each tensor from a loader worker holds a descriptor. Clone those that you keep, or call torch.multiprocessing.set_sharing_strategy("file_system").
      - when: of_machine
        text: Find the process that holds most files with lsof, or have fs.file-max raised.
      - when: not of_machine
        text: Raise the limit with ulimit -n $(ulimit -Hn) before the job, or docker run --ulimit nofile=65536.
      - when: not has_recording and not of_machine
        text: If it fails late, files are being leaked. Under cutriage run, the report says which were open.
    examples:
      match:
        - {log: "OSError: [Errno 24] Too many open files: 'a.jpg'", verdict: job.limit, says: ulimit -n}
        - {log: 'RuntimeError: received 0 items of ancdata', says: set_sharing_strategy}
        - {log: 'ls: cannot open directory ''.'': Too many open files in system', says: fs.file-max}
        - log: 'OSError: [Errno 24] Too many open files'
          events: [{kind: open_files, limit: 256, open: 256, commonest: /data/index.db, commonest_count: 240}]
          says: [limit of 256 open files, 240 of the descriptors are /data/index.db]
        - log: |
            Traceback (most recent call last):
              File "/usr/lib/python3.11/multiprocessing/resource_sharer.py", line 145, in _serve
            OSError: [Errno 24] Too many open files
            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            EOFError
          verdict: job.limit
        - 'Error: system limit exceeded on number of pipes that can be open'
      no_match:
        - 'WARNING: raise ulimit -n if you see Too many open files'
        - "accept: Too many open files\nstep 1 loss 0.5\nstep 2 loss 0.4"
        - "accept: Too many open files\nKeyError: 'label'"

  - id: inotify-limit
    cause: job.limit
    pattern: 'inotify (?:watch|instance) limit reached' # watchdog/observers/inotify_c.py
    event: [python_error, exit_status]
    let: {sign: 'sign_for(event, "inotify-limit")', setting: 'matches(sign.text, "watch limit") and "watches" or "instances"'}
    when: sign.exists
    fallback: true
    confidence: likely
    summary: Your user reached its limit on inotify {setting} (fs.inotify.max_user_{setting}){in_site}.
    fixes: Turn off the reloader or whatever else watches files, or have that setting raised with sysctl.
    examples:
      match:
        - {log: 'OSError: [Errno 28] inotify watch limit reached', verdict: job.limit, says: max_user_watches}
        - {log: 'OSError: [Errno 24] inotify instance limit reached', says: max_user_instances}
      no_match: ['OSError: [Errno 28] No space left on device']

  - id: too-many-tasks
    cause: job.limit
    pattern:
      - "can't start new thread" # CPython's _threadmodule.c
      - 'Thread creation failed: Resource temporarily' # libgomp's team.c
      - 'blas_thread_init: pthread_create failed' # OpenBLAS's blas_server.c
      - 'OMP: Error #\d+: System unable to allocate necessary resources for OMP thread' # LLVM's and Intel's OpenMP
      - 'creation via pthread_create\(\) failed' # TSL's env.cc, in TensorFlow and JAX
      - 'fork: (?:retry: )?Resource temporarily unavailable' # bash's jobs.c
      - ': Cannot fork$' # dash's jobs.c
      - 'BlockingIOError: \[Errno 11\] Resource temporarily' # os.fork and subprocess, but also locks and sockets
      # Rust's rayon, as in tokenizers
      - 'ThreadPoolBuildError.*Resource temporarily unavailable'
      # std::thread, as pybind11 passes its exception on
      - '^RuntimeError: Resource temporarily unavailable$'
      - 'runtime: failed to create new OS thread|runtime/cgo: pthread_create failed: Resource' # Go
      - 'OutOfMemoryError: unable to create (?:new )?native thread' # the JVM
      - 'system limit exceeded on number of processes that can be started' # Open MPI's help files
    event: [python_error, exit_status]
    let: {sign: 'sign_for(event, "too-many-tasks")', words: sign.text}
    when: >-
      sign.exists and not seen("host_memory_error", near(sign, 0)) and
      (not matches(words, "BlockingIOError") or has_function(frames, "^(_launch|_execute_child|spawnv_passfds)$")) and
      (not matches(words, "retry|blas_thread_init") or is_seen_to_fail(event))
    fallback: true
    confidence: likely
    summary: >-
      A new {matches(words, "fork|BlockingIOError|can be started") and "process" or "thread"} was refused{in_site}, most likely by the limit on
      threads and processes (ulimit -u or pids.max).
    cite: sign
    fixes: *thread-fixes
    examples:
      match:
        - "OpenBLAS blas_thread_init: pthread_create failed for thread 9 of 64: Resource temporarily unavailable\nKeyboardInterrupt"
        - 'OMP: Error #34: System unable to allocate necessary resources for OMP thread:'
        - 'F env.cc:93] Check failed: ret == 0 (11 vs. 0)Thread tf_Compute creation via pthread_create() failed.'
        - 'job.sh: fork: Resource temporarily unavailable'
        - 'job.sh: 3: Cannot fork'
        - |
          Traceback (most recent call last):
            File "train.py", line 9, in <module>
            File "/usr/lib/python3.11/multiprocessing/popen_fork.py", line 66, in _launch
          BlockingIOError: [Errno 11] Resource temporarily unavailable
        - 'pyo3_runtime.PanicException: ThreadPoolBuildError { kind: IOError(Os { code: 11, kind: WouldBlock, message: "Resource temporarily unavailable" }) }'
        - 'RuntimeError: Resource temporarily unavailable'
        - 'RuntimeError: can''t start new thread'
        - 'libgomp: Thread creation failed: Resource temporarily unavailable'
        - {log: "runtime: failed to create new OS thread (have 9 already; errno=11)\nfatal error: newosproc", verdict: job.limit}
        - {log: "runtime/cgo: pthread_create failed: Resource temporarily unavailable\nSIGABRT: abort", verdict: job.limit}
        - {log: "Exception in thread \"main\" java.lang.OutOfMemoryError: unable to create native thread: possibly out of memory", verdict: job.limit}
        - 'Error: system limit exceeded on number of processes that can be started'
      no_match:
        - "File \"train.py\", line 9, in lock\nBlockingIOError: [Errno 11] Resource temporarily unavailable"
        - 'job.sh: fork: retry: Resource temporarily unavailable'

  - id: lsf-task-limit
    cause: job.limit
    pattern: 'TERM_(?:PROCESS|THREAD)LIMIT:' # LSF's job report
    let: {grace: reported_first(event) and math.huge or 300}
    confidence: certain
    summary: LSF ended the job at its limit on {matches(text, "THREAD") and "threads" or "processes"}.
    fixes:
      - Use fewer loader workers, and set OMP_NUM_THREADS to the cores of one process.
      - Or use a queue with a higher limit. bqueues -l shows it.
    examples:
      match: [{log: "TERM_THREADLIMIT: job killed after reaching LSF thread limit.\nExited with exit code 130.", verdict: job.limit}]
      no_match: ['TERM_RUNLIMIT: job killed after reaching LSF run time limit.']

  - id: std-thread-refused
    cause: job.limit
    event: [crash, uncaught_exception]
    let: {words: '""'}
    when: exception == "std::system_error" and message == "Resource temporarily unavailable" # libstdc++'s thread.cc
    confidence: likely
    summary: A new thread was refused{in_site}, most likely by the limit on threads and processes (ulimit -u or pids.max).
    fixes: *thread-fixes
    examples:
      match:
        - log: "terminate called after throwing an instance of 'std::system_error'\n  what():  Resource temporarily unavailable\nAborted (core dumped)"
          verdict: job.limit
      no_match: ["terminate called after throwing an instance of 'std::system_error'\n  what():  Invalid argument"]

  - id: file-too-large
    cause: job.limit
    pattern:
      - '(?:^|\d +)File size limit exceeded' # SIGXFSZ, in bash and dash
      - '^Filesize limit exceeded' # tcsh
      - '\d: Exceeded file size limit' # ksh
      - '(?:zsh:|\d) file size limit exceeded' # zsh
      - '\[Errno 27\] File too large' # Python ignores the signal, and gets EFBIG
      - 'File too large \(os error 27\)' # Rust's io::Error, as in safetensors
    event: [job, exit_status]
    when: kind == "file-too-large" and (raised or not went_on(event, 3)) or kind ~= "file-too-large" and signal == "SIGXFSZ"
    confidence: likely
    certain_when: kind == "job" and not known(exit_code)
    summary: A file grew beyond the limit on a file's size (ulimit -f){matches(text, "too large") and ", or beyond what its file system allows" or ""}{at_site}.
    fixes:
      - Raise the limit with ulimit -f unlimited before the job, or ask the scheduler for a larger one.
      - Save the checkpoint in shards, and rotate the log. Delete the file that was cut short.
    examples:
      match:
        - {events: [{kind: job, ended: true, failed: true, signal: SIGXFSZ}], verdict: job.limit}
        - {log: 'job.sh: line 2:   812 File size limit exceeded./train', verdict: job.limit}
        - Filesize limit exceeded
        - 'job.sh: line 2: 812: Exceeded file size limit'
        - 'zsh: file size limit exceeded  ./train'
        - {log: 'OSError: [Errno 27] File too large', verdict: job.limit}
        - {log: 'SafetensorError: Error while serializing: I/O error: File too large (os error 27)', verdict: job.limit}
        - {log: 'failed (exitcode: -25) local_rank: 0 (pid: 70) of binary: python', verdict: job.limit}
      no_match: ['Skipped a.tar: File size limit exceeded', "File size limit exceeded\nstep 1 loss 0.5\nstep 2 loss 0.4\nstep 3 loss 0.3"]

  - id: too-many-mappings
    cause: job.limit
    # ATen's MapAllocator.cpp. A mapping of under 1 MB is seldom refused for its size.
    pattern: 'unable to mmap \d{1,6} bytes from file <[^>]*>: Cannot allocate memory'
    when: raised or not went_on(event, 1)
    confidence: possible
    summary: A small mapping was refused{in_site}, which points at the limit on a process's mappings (vm.max_map_count).
    fixes:
      - Each tensor from a loader worker is a mapping. Clone those that you keep, and do not keep whole batches.
      - Compare wc -l /proc/PID/maps with sysctl vm.max_map_count, and check ulimit -v.
    examples:
      match: ['RuntimeError: unable to mmap 128 bytes from file </torch_71_9_3>: Cannot allocate memory (12)']
      no_match: ['RuntimeError: unable to mmap 9976570520 bytes from file <model.safetensors>: Cannot allocate memory (12)']
