# Errors that no other family explains.

causes:
  app.error: An error that the program raised or printed, and that no other cause explains.
  app.nan: The loss or the gradients became NaN or infinite, with no sign of half precision.
  unknown: The job failed, and no rule explains why.

events:
  python_error:
    exception: text
    message: text
    rest: text # of a message that spans lines
    whole_message: text = message .. (message ~= "" and rest ~= "" and " " or "") .. rest
    asserted: text # the source line that raised it, if that is an assert statement
    traced: flag # it came with a traceback
    handled: flag # another exception followed from it
    direct_cause: flag # that one was raised from it
    remote: flag # a worker's traceback, which its parent quotes
    led_to_last: flag # each exception after it was raised from the one before
    last_raised_at: number # the line of the exception that the chain ends in, or that wraps it
    wraps_at: number # the line of the exception that its text holds
    outermost: text # the first function of that last traceback
    outermost_file: text
    in_main: >-
      flag = one_of(outermost, "<module>", "_run_module_as_main") and not matches(outermost_file, [[-packages/.*__init__\.py$]]) and
        not was_printed_by_script(event)
    was_caught: flag = outermost ~= "" and not in_main and not matches(outermost, "^_bootstrap|^_wrap$|^_worker_loop")
    was_ignored: >-
      flag = seen("ignored_exception", function(e) return e.source == source and e.line < line and line - e.line < 60 and (e.surely or went_on(event, 2)) and
        count("python_error", function(p) return p.source == source and p.line > e.line and p.line < line and not p.handled end) == 0 end) or
        warned and went_on(event, 1) or one_of(outermost, "_run_finalizers", "_exitfunc", "_exit_function", "__del__") or
        outermost ~= "" and not in_main and python_site == no_frame and has_file(frames, "/(wandb|tensorboardX?|comet_ml|mlflow|neptune|sentry_sdk)/") or
        outermost ~= "" and not in_main and seen("finished", function(f) return f.source == source and f.line < line and progress - f.progress < 1 end) and
          not failure_after(event).exists
    self_contained: flag = ordinary and traced and not handled and not reports_child
    reports_child: >-
      flag = matches(type_name, "^(ChildFailedError|CalledProcessError|Process(Exited|Raised)Exception|SignalException|KeyboardInterrupt|BrokenProcessPool|\\w*EngineDeadError)$") or
        not matches(type_name, "^(Key|Attribute|Type|Name|Index|FileNotFound)Error$") and
        matches(message, "(?i)exit(ed)? ?(code|status|with|unexpectedly)|return ?code|non-?zero|(subprocess|child|command|job|worker|stage|step|train\\w*|run)\\b.{0,40}\\bfailed")
    type_name: text = capture(exception, [[\w+$]])
    # Errors of this kind come from the program's own logic or data, not from what went before.
    ordinary: >-
      flag = matches(type_name, "^(Key|Attribute|Type|Name|Index|Value|Assertion|FileNotFound|FileExists|IsADirectory|NotADirectory|Permission|ModuleNotFound|Import|Syntax|Indentation|UnboundLocal|ZeroDivision|NotImplemented|Unicode\\w+|JSONDecode|Unpickling|Pickling|Recursion|InvalidArgument)Error$")
        or matches(message, "shapes? |size mismatch|size of tensor|Sizes of tensors|dimension|same device|state_dict|require grad|inplace operation|second time|Errno (2|13|17|20|21|39)\\]")
  cut_traceback: # a traceback whose exception is not in the log
    was_ignored: flag = seen("ignored_exception", function(e) return e.surely and e.source == source and e.line < line and line - e.line < 60 end)
    traced: flag
  ignored_exception: # a sign that the next traceback is only for information
    surely: flag
  wrapper: {} # the next exception is the one that this exception's text reports
  hydra_error: {} # Hydra has printed a traceback, and exits
  fatal_line: {} # a check or an assertion that ends the program
  error_line: {}

define:
  # A script can print a traceback at its top level and go on. Only its last one can have ended it.
  job_script: >-
    capture(first("job").command, [[^\S*python[\d.]*(?: -\w)* (?:\S*/)?(\S+\.py)\b]])
  was_printed_by_script: |
    function(error)
      return job_script ~= "" and capture(error.outermost_file, "[^/]*$") == job_script and not known(error.rank) and not seen("exit_status") and
        (job_succeeded or host_use.running or seen("python_error", function(p)
          return p.source == error.source and p.line > either(error.last_raised_at, error.line) and p.outermost_file == error.outermost_file and
            p.last_raised_at ~= either(error.last_raised_at, error.line) end))
    end
  telling_lines: all("alarming_line", function(a) return a.progress_after < 3 and not a.warned end)

messages:
  - id: python-exception # the last line of a traceback, also in pytest's summary
    event: python_error
    pattern:
      - '^\s*(?P<exception>(?:[A-Za-z_]\w*\.)*(?:_?[A-Z]\w*(?:Error|Exception)|Exception|KeyboardInterrupt))(?:\(\w+\))?(?::\s*(?P<message>.*)|\s*)$'
      - '^\s*(?:FAILED|ERROR) \S+ - (?P<exception>(?:[A-Za-z_]\w*\.)*(?:_?[A-Z]\w*(?:Error|Exception)|Exception|KeyboardInterrupt))(?:\(\w+\))?(?::\s*(?P<message>.*)|\s*)$'
    examples:
      match: ["KeyError: 'label'", 'FAILED tests/test_net.py::test_step - AssertionError: 3 != 4']
      no_match: ['UserWarning: a KeyError would be raised', '    except ValueError:', '    raise ValueError("x")']
  - id: wrapping-exception
    event: wrapper
    pattern:
      # torch/_utils.py, torch/multiprocessing/spawn.py and torch/_dynamo/exc.py
      - 'Caught \w+ in (?:DataLoader worker|replica|pin memory thread)'
      - '-- Process \d+ terminated with the following error'
      - 'backend=\S+ raised:\s*$'
      # ray/exceptions.py
      - '\bRayTaskError\b\S*: .*ray::'
    examples:
      match:
        - 'OSError: Caught OSError in DataLoader worker process 0.'
        - 'ray.exceptions.RayTaskError(KeyError): ray::load() (pid=12, ip=127.0.0.1)'
        - '-- Process 1 terminated with the following error:'
        - 'torch._dynamo.exc.BackendCompilerFailed: backend=''inductor'' raised:'
  - id: hydra-gives-up # hydra/_internal/utils.py
    event: hydra_error
    pattern: '^Set the environment variable HYDRA_FULL_ERROR=1'
    examples: {match: ['Set the environment variable HYDRA_FULL_ERROR=1 for a complete stack trace.']}
  - id: python-cannot-start # Modules/main.c and runpy
    event: fatal_line
    pattern: '^\S*python[\d.]*: (?:can.t open file |No module named |Error while finding module specification)'
    examples: {match: ["/usr/bin/python3: can't open file '/w/train.py': [Errno 2] No such file or directory"]}
  - id: usage-error # argparse
    event: fatal_line
    pattern: '^\S+: error: (?:unrecognized arguments: |the following arguments are required: |argument \S+: |ambiguous option: |one of the arguments )'
    examples: {match: ['fit.py: error: unrecognized arguments: --lr 3']}
  - id: ignored-exception
    event: ignored_exception
    pattern:
      # CPython's errors.c, logging and atexit
      - '(?P<surely>Exception ignored (?:in|on|while))'
      - '(?P<surely>--- Logging error ---|Error in atexit)'
      # threading and asyncio
      - 'Exception in (?:thread(?:$| [^"]| "[^m])|callback)'
      # Programs' own words
      - '(?i)retrying|falling back|will retry'
      - '(?i)skipping (?:it|this|sample|file)'
    examples:
      match:
        - {log: "Exception ignored in: <function Loader.__del__>\nAttributeError: no attribute 'workers'", verdict: none}
        - '--- Logging error ---'
        - 'Error in atexit._run_exitfuncs:'
        - 'Exception in thread Thread-1:'
        - 'Retrying in 2 s'
        - 'Falling back to the slow reader'
        - 'The upload failed, and we will retry'
        - 'Skipping sample 7'
  - id: failed-check
    event: fatal_line
    pattern:
      # glog, glibc's assert, c10's enforce and ggml
      - 'Check failed: '
      - ': Assertion .* failed\.'
      - '\[enforce fail at '
      - 'GGML_ASSERT'
      # Go, Rust, and programs' own words
      - '^panic: '
      - 'panicked at '
      - '^Fatal error: '
      # GoogleTest, pytest and unittest
      - '\[  FAILED  \] \w+\.\w+'
      - '^=+ .*\d+ failed.* in \d'
      - '^=+ (?:\d+ \w+, )*[1-9]\d* errors? in \d'
      - '^(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+s\b'
      - '^FAILED \((?:failures|errors)='
      - '^Fatal Python error: \w+: ' # CPython's pylifecycle.c
      - '^Exception in thread "main" ' # the JVM
      - '^fatal error: (?:concurrent map|all goroutines are asleep)' # Go
      - '\*\*\* An error occurred in MPI_\w+' # Open MPI's errhandler_predefined.c
    examples:
      match:
        - 'F0101 10:00:00.000000 77 net.cc:80] Check failed: top.size() == 2'
        - 'app: net.cc:80: void step(): Assertion `size == 2'' failed.'
        - 'what():  [enforce fail at net.cc:80] size == 2.'
        - 'ggml.c:80: GGML_ASSERT(size == 2) failed'
        - 'panic: runtime error: index out of range [3] with length 2'
        - 'thread ''main'' panicked at src/main.rs:2:5:'
        - 'Fatal error: the index is stale'
        - '[  FAILED  ] Net.Steps (3 ms)'
        - '===== 2 failed, 40 passed in 3.1s ====='
        - '===== 1 error in 0.2s ====='
        - '2 failed, 40 passed in 3.1s'
        - 'FAILED (failures=2)'
        - {log: "Fatal Python error: init_fs_encoding: failed to get the Python codec of the filesystem encoding", verdict: app.error}
        - {log: "Exception in thread \"main\" java.lang.IllegalStateException: no such column", verdict: app.error}
        - 'fatal error: concurrent map writes'
        - {log: "[n1:04711] *** An error occurred in MPI_Allreduce", verdict: app.error}
      no_match:
        - '===== 42 passed in 3.1s ====='
  - id: error-line
    event: error_line
    pattern:
      # Any logger's level, and the GNU form of an error
      - '(?:^|[\s\[])(?:ERROR|FATAL)\b'
      - '^(?:[\w./-]+: )?(?i:error|fatal)(?::| [a-z])'
    unless: 'torch[./]distributed|srun|slurm|launch\.py|mpirun|mpiexec|NCCL|Process completed|Job failed|register cu\w+ factory|ld\.so|\[[\d-]+T[\d:.]+\] error: '
    examples:
      match:
        - 'ERROR: the vocabulary has no <pad>'
        - 'pack: error: no shard was given'
      no_match:
        - '[2026-01-01T00:00:00.123] error: couldn''t chdir to `/w'': No such file or directory: going to /tmp instead'
        - '0: [2026-01-01T00:00:00.123] error: *** STEP 5.0 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TASK FAILURE ***'

shared:
  key-error: &key-error |
    File "train.py", line 9, in main
    KeyError: 'label'
  generic-error: &generic-error |
    File "train.py", line 9, in main
    RuntimeError: the shard is stale
  start-here: &start-here
    - {when: advice ~= "", text: '{advice}'}
    - when: one_of(type_name, "ModuleNotFoundError", "ImportError") and advice == ""
      text: Install the module, or the version of it that the program expects, in the job's environment.
    - when: matches(message, "same device")
      text: Move all the operands to one device with .to(device){in_site}.
  chain-of-exceptions: &chain-of-exceptions
    - first("python_error", function(p) return p.line == last_raised_at and p.source == source end)
  speaks-for-itself: &speaks-for-itself
    obvious: traced and ends == "main" and not known(last_raised_at) and advice == "" and not matches(text, "ModuleNotFoundError|ImportError|same device")

rules:
  - id: wrapping-exception
    cause: app.error
    event: python_error
    when: known(wraps_at)
    role: follow-on
    confidence: possible
    summary: The program raised {exception}{in_site}{colon(message)}
    examples:
      match:
        - log: |
            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            OSError: Caught OSError in DataLoader worker process 0.
            Original Traceback (most recent call last):
              File "/env/site-packages/torch/utils/data/_utils/worker.py", line 3, in _worker_loop
              File "data.py", line 6, in decode
            OSError: the label is not a number
          verdict: app.error
          says: 'in decode (data.py:6): the label is not a number'
      no_match: [*key-error]

  - id: python-exception
    cause: app.error
    event: python_error
    # An exception cannot be what ended a job that crashed or was killed.
    when: ordinary and (not handled or led_to_last) and not matches(first("job").signal, fault_signals) and first("job").signal ~= "SIGKILL"
    fallback: true
    confidence: likely
    let: *speaks-for-itself
    summary: >-
      {hiding_file ~= "" and "Your file " .. hiding_file .. " was imported in place of a module of that name. " or ""}The
      program raised {exception}{in_site}{colon(whole_message)}
    cite: *chain-of-exceptions
    fixes: *start-here
    examples:
      match: [*key-error]
      no_match:
        - *generic-error
        - |
          File "train.py", line 9, in main
          ValueError: Attempting to unscale FP16 gradients.

  - id: known-mistake
    cause: app.error
    event: python_error
    when: advice ~= "" and not handled
    fallback: true
    role: symptom
    confidence: likely
    summary: The program raised {exception}{in_site}{colon(either(capture(message, [[^(.*?\.) [A-Z]\w]]), whole_message))}
    cite: *chain-of-exceptions
    fixes: *start-here
    examples:
      match:
        - log: 'RuntimeError: Expected to have finished reduction in the prior iteration before starting a new one. This error indicates'
          says: [before starting a new one., TORCH_DISTRIBUTED_DEBUG]
      no_match: [*generic-error]

  - id: other-python-exception
    cause: app.error
    event: python_error
    when: not matches(message, "CUDA (driver |runtime )?error|Error \\[CUDA\\]|NCCL error")
    fallback: true
    role: symptom
    confidence: possible
    let: *speaks-for-itself
    summary: The program raised {exception}{in_site}{colon(whole_message)}
    cite: *chain-of-exceptions
    fixes: *start-here
    examples:
      match: [*generic-error]
      no_match: [*key-error]

  - id: unknown-cuda-exception
    cause: unknown
    event: python_error
    fallback: true
    role: symptom
    confidence: possible
    summary: A CUDA call failed{in_site}, with an error that does not tell why{colon(message)}
    fixes: &find-first-error
      - Rerun with CUDA_LAUNCH_BLOCKING=1 and NCCL_DEBUG=WARN, so that the first failing call reports it.
      - '{look_as_root} for an Xid in dmesg on that machine.'
    examples:
      match: ['RuntimeError: CUDA error: invalid resource handle']
      no_match: ['RuntimeError: CUDA error: misaligned address']

  - id: unknown-cuda-error
    cause: unknown
    event: cuda_error
    when: not recorded and not raised and not warned and not went_on(event, 1)
    fallback: true
    role: follow-on
    confidence: possible
    summary: A CUDA call failed, with an error that does not tell why{colon(gist(text))}
    fixes: *find-first-error
    examples:
      match: ['CUDA error: invalid resource handle']
      no_match: ['CUDA error: misaligned address']

  - id: mpirun-cannot-start
    cause: app.error
    pattern: # Open MPI's help files
      - '^There are not enough slots available in the system'
      - 'was unable to find the specified executable file'
    when: not went_on(event, 1)
    confidence: likely
    summary: mpirun did not start the job, since {matches(text, "slots") and "it asks for more processes than there are slots" or "it cannot find the program"}.
    fixes:
      - when: matches(text, "slots")
        text: Lower -np, give the hosts more slots (-H host:N, or the scheduler's tasks), or pass --oversubscribe.
      - when: not matches(text, "slots")
        text: Check that the program is on every node's PATH. mpirun takes the first word that is no option of its own for the program.
    examples:
      match:
        - {log: 'There are not enough slots available in the system to satisfy the 8', verdict: app.error, says: --oversubscribe}
        - 'mpirun was unable to find the specified executable file, and therefore'
      no_match: ["There are not enough slots available in the system to satisfy the 8\nstep 1 loss 0.9\nstep 2 loss 0.8"]

  - id: script-not-found
    cause: app.error
    event: fatal_line
    when: matches(text, "python[\\d.]*:\\s(can.t open file|No module named|Error while finding)")
    confidence: likely
    summary: Python could not start the program{colon(capture(text, "python[\\d.]*:\\s(.*)"))}
    fixes: Check the path, and the folder that the job starts in. A space after a line's closing backslash cuts a command short.
    examples:
      match: ["python: can't open file '/w/train.py': [Errno 2] No such file or directory"]
      no_match: ['F0101 10:00:00.000000 77 net.cc:80] Check failed: top.size() == 2']

  - id: bad-arguments
    cause: app.error
    event: fatal_line
    when: matches(text, [[\S:\serror:\s(unrecognized|the following|argument|ambiguous|one of the)\b]])
    confidence: likely
    summary: The program refused its command line{colon(capture(text, "error:\\s(.*)"))}
    let: {obvious: 'true'}
    fixes:
      - when: matches(text, "local.rank")
        text: The launcher passes the local rank as an option. Start it with torchrun, and read the variable LOCAL_RANK.
    examples:
      match: [{log: 'fit.py: error: unrecognized arguments: --local-rank=0', verdict: app.error, says: LOCAL_RANK}]
      no_match: ["python: can't open file '/w/train.py': [Errno 2] No such file or directory"]

  - id: failed-check
    cause: app.error
    event: fatal_line
    when: matches(text, "FAILED|(failed|error).* in \\d") or not seen("crash", after(event))
    fallback: true
    role: follow-on
    confidence: possible
    summary: A check or a test of the program failed{colon(text)}
    examples:
      match: ['F0101 10:00:00.000000 77 net.cc:80] Check failed: top.size() == 2', '===== 2 failed, 40 passed in 3.1s =====']
      no_match: ['===== 42 passed in 3.1s =====']

  - id: error-before-exit
    cause: app.error
    event: error_line
    let: {ending: failure_after(event)}
    when: >-
      (ending.kind == "cut_traceback" or one_of(ending.kind, "exit_status", "job") and ending.signal == "") and not went_on(event, 3) and
      not seen("peer_gone") and not seen("python_error", before(event)) and not matches(text, "(?i)cuda|cudnn|cublas|cupti|gpu")
    role: follow-on
    confidence: possible
    summary: The program printed an error and then {ending.kind == "cut_traceback" and "raised an exception" or "exited with code " .. number(ending.exit_code)}{colon(text)}
    cite: ending
    examples:
      match:
        - |
          ERROR: the vocabulary has no <pad>
          Process finished with exit code 2
      no_match: ['ERROR: could not reach the metrics server']

  - id: cut-traceback
    cause: unknown
    event: cut_traceback
    when: not went_on(event, 3) and not warned
    fallback: true
    role: follow-on
    confidence: possible
    summary: A traceback breaks off{in_site}, before its exception.
    fixes: The log is cut short. Analyze all of it, with stderr.
    examples:
      match:
        - |
          Traceback (most recent call last):
            File "train.py", line 9, in main
      no_match: [*key-error]

  - id: unexplained-failure
    cause: unknown
    event: [job, process, exit_status]
    when: >-
      kind == "job" and failed or not seen("job") and not seen("failed_test") and known(exit_code) and exit_code ~= 0 and
      (kind == "process" or not matches(signal, fault_signals))
    fallback: true
    role: follow-on
    confidence: possible
    summary: >-
      The job {known(exit_code) and "exited with code " .. number(exit_code) or "was ended by " .. signal},
      and no known cause fits.
    let: {story: 'known(exit_code) and "exited with code " .. number(exit_code) or "ended by " .. signal'}
    cite: ['last("cuda_error", function(e) return e.unresolved end)', telling_lines]
    evidence:
      - when: kind ~= "process" and last_words ~= "" and not seen("alarming_line", function(a) return a.text == last_words end)
        text: 'Its last line was: {last_words}'
    fixes:
      - when: not has_recording
        text: Run it under cutriage run, which records what a log leaves out.
    examples:
      match:
        - events: [{kind: job, ended: true, failed: true, exit_code: 3}]
        - Process finished with exit code 3
      no_match:
        - events: [{kind: job, ended: true, exit_code: 0}]
        - Process finished with exit code 0

  - id: script-error-at-the-end
    cause: app.error
    event: alarming_line
    when: >-
      ends_log and progress < 3 and matches(text, [[line \d+: .*(command not found|No such file|Permission denied|syntax error)]])
    fallback: true
    role: follow-on
    confidence: possible
    summary: The job's script failed before any work was shown{colon(text)}
    examples:
      match: [{log: 'job.sh: line 4: torchrun: command not found', verdict: app.error}]
      no_match: ["step 1 loss 0.5\nstep 2 loss 0.4\nstep 3 loss 0.3\njob.sh: line 9: mail: command not found"]

  - id: error-at-the-end
    cause: unknown
    event: alarming_line
    when: >-
      ends_log and matches(text, [[^(\S+ ){0,3}\[?(ERROR|FATAL|CRITICAL)\b|^(\S+: ){0,3}(?i:error|fatal( error)?)[:!]|^Aborting\b]])
    fallback: true
    role: follow-on
    confidence: possible
    summary: The log ends in an error, and no known cause fits{colon(text)}
    cite: telling_lines
    fixes: Run it under cutriage run, which records what a log leaves out.
    examples:
      match: [{log: "step 1 loss 0.5\nFATAL: the shard index is stale", verdict: unknown}]
      no_match: ["ERROR: no answer from the metrics server\nstep 1 loss 0.5\nERROR: no answer from the metrics server"]
