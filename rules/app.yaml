# Errors that no other family explains.

causes:
  app.error: An ordinary error of the program, which has nothing to do with the GPU, memory or set-up.
  unknown: The job failed, and no rule explains why.

events:
  python_error:
    exception: text
    message: text
    traced: flag # it came with a traceback
    handled: flag # another exception followed from it
    type_name: text = capture(exception, [[\w+$]])
    # Errors of this kind come from the program's own logic or data, not from what went before.
    ordinary: >-
      flag = matches(type_name, "^(Key|Attribute|Type|Name|Index|Value|Assertion|FileNotFound|FileExists|IsADirectory|NotADirectory|Permission|ModuleNotFound|Import|Syntax|Indentation|UnboundLocal|ZeroDivision|NotImplemented|Unicode\\w+|JSONDecode|Unpickling|Pickling|Recursion|InvalidArgument)Error$")
        or matches(message, "shapes? |size mismatch|size of tensor|Sizes of tensors|dimension|same device|state_dict|require grad|inplace operation|second time|Errno (2|13|17|20|21|39)\\]")
  cut_traceback: # a traceback whose exception is not in the log
    traced: flag
  ignored_exception: # a sign that the next traceback is only for information
    surely: flag
  fatal_line: {} # a check or an assertion that ends the program
  error_line: {}

messages:
  - id: python-exception
    event: python_error
    pattern: '^\s*(?:(?:FAILED|ERROR) \S+ - )?(?P<exception>(?:[A-Za-z_]\w*\.)*(?:_?[A-Z]\w*(?:Error|Exception)|Exception|KeyboardInterrupt))(?:\(\w+\))?(?::\s*(?P<message>.*)|\s*)$'
    examples:
      match: ["KeyError: 'label'", 'FAILED tests/test_net.py::test_step - AssertionError: 3 != 4']
      no_match: ['UserWarning: a KeyError would be raised', '    except ValueError:', '    raise ValueError("x")']
  - id: ignored-exception
    event: ignored_exception
    pattern: '(?P<surely>Exception ignored (?:in|on|while)|--- Logging error ---|Error in atexit)|Exception in (?:thread|callback)|(?i:retrying|falling back|will retry|skipping (?:it|this|sample|file))'
  - id: failed-check
    event: fatal_line
    pattern: 'Check failed: |: Assertion .* failed\.|\[enforce fail at |^panic: |panicked at |GGML_ASSERT|^Fatal error: |\[  FAILED  \] \w+\.\w+|^=+ .*\d+ failed.* in \d|^=+ (?:\d+ \w+, )*[1-9]\d* errors? in \d|^(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+s\b|^FAILED \((?:failures|errors)='
  - id: error-line
    event: error_line
    pattern: '(?:^|[\s\[])(?:ERROR|FATAL)\b|^(?:[\w./-]+: )?(?i:error|fatal)(?::| [a-z])'
    unless: 'torch[./]distributed|srun|slurm|launch\.py|mpirun|mpiexec|NCCL|Process completed|Job failed|register cu\w+ factory|ld\.so'

shared:
  key-error: &key-error |
    File "train.py", line 9, in main
    KeyError: 'label'
  generic-error: &generic-error |
    File "train.py", line 9, in main
    RuntimeError: the shard is stale
  start-here: &start-here
    - when: one_of(type_name, "ModuleNotFoundError", "ImportError")
      text: Install the module, or the version of it that the program expects, in the job's environment.
    - when: matches(message, "same device")
      text: Move all the operands to one device with .to(device){in_site}.
    - when: matches(message, "Too many open files|received 0 items of ancdata")
      text: Raise ulimit -n, or call torch.multiprocessing.set_sharing_strategy("file_system").
    - Start{either(in_site, " at the last frame of the traceback")}. Nothing here points at the GPU, memory or the set-up.

rules:
  - id: exception-that-was-survived
    event: [python_error, cut_traceback]
    when: >-
      seen("ignored_exception", function(e) return e.line < line and line - e.line < 60 and (e.surely or went_on(event, 2)) and
        count("python_error", function(p) return p.line > e.line and p.line < line end) == 0 end) or
      warned and went_on(event, 1) or progress_after >= 1 and not failure_after(event).exists and seen("finished", after(event))
    role: harmless
    summary: The traceback at line {line} did not stop the job.
    examples:
      match:
        - |
          Exception ignored in: <function Loader.__del__>
          AttributeError: no attribute 'workers'
        - |
          KeyError: 'width'
          step 2 loss 0.4
          Training complete.
      no_match: [*key-error]

  - id: python-exception
    cause: app.error
    event: python_error
    # An exception cannot be what ended a job that died of a signal.
    when: ordinary and not handled and first("job").signal == ""
    fallback: true
    confidence: likely
    summary: The program raised {exception}{in_site}{colon(message)}
    fixes: *start-here
    examples:
      match: [*key-error]
      no_match:
        - *generic-error
        - |
          File "train.py", line 9, in main
          ValueError: Attempting to unscale FP16 gradients.

  - id: other-python-exception
    cause: app.error
    event: python_error
    when: not matches(message, "CUDA (driver |runtime )?error|Error \\[CUDA\\]|NCCL error")
    fallback: true
    role: symptom
    confidence: possible
    summary: The program raised {exception}{in_site}{colon(message)}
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

  - id: failed-check
    cause: app.error
    event: fatal_line
    when: matches(text, "FAILED|(failed|error).* in \\d") or not seen("crash", after(event))
    fallback: true
    role: follow-on
    confidence: possible
    summary: A check or a test of the program failed{colon(text)}
    fixes: Start from that line. Nothing here points at the GPU, memory or the set-up.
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
    fixes: Start from that line. Nothing here points at the GPU, memory or the set-up.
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
      kind == "job" and failed or not seen("job") and not seen("failed_test") and known(exit_code) and exit_code ~= 0 and not went_on(event, 3) and
      (kind == "process" or not matches(signal, fault_signals))
    fallback: true
    role: follow-on
    confidence: possible
    summary: >-
      The job {known(exit_code) and "exited with code " .. number(exit_code) or "was ended by " .. signal},
      and nothing here says why.
    let: {story: 'known(exit_code) and "exited with code " .. number(exit_code) or "ended by " .. signal'}
    cite: last("cuda_error", function(e) return e.unresolved end)
    fixes:
      - Read the last lines of its output.
      - when: not has_recording
        text: Run it under cutriage run, which records what a log leaves out.
    examples:
      match:
        - events: [{kind: job, ended: true, failed: true, exit_code: 3}]
        - Process finished with exit code 3
      no_match:
        - events: [{kind: job, ended: true, exit_code: 0}]
        - Process finished with exit code 0
