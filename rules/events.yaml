# What every event has, the events that are not one family's, and what is known of the job.

events:
  any:
    text: text # the quoted line
    source: text
    line: number
    rank: number
    pid: number
    host: text
    recorded: flag # by cutriage, rather than read from a log
    occurrences: number # with the events like it that were not kept
    seen_at: number # seconds since the Unix epoch, where the job's streams share a clock
    progress: number # how many lines of progress came before it, in all those streams
    progress_after: number
    progress_unplaced: number # in other streams, and on either side of it
    # Only for events from a log:
    speaker: number # the log stream: the same for the lines of one process
    progress_spanned: number # from the first line of a series to its last
    bytes_before: number
    bytes_after: number
    logged_for: number # seconds, by the log's own timestamps
    quoted: flag
    in_shared_file: flag # something else than the job also appended to its log
    raised_at: number # the line of the Python exception whose text it is part of
    raised: flag = known(raised_at)
    warned: >- # it was logged as a warning, or less
      flag = not matches(text, "NCCL WARN|CUDA initialization failure with|^\\S*(Error|Exception):") and
        matches(text, [[(^|[\s\[(|:])(W|I|WARN|WARNING|INFO|DEBUG)(\d{3,4} |[\s\]):|])|Warning\b|\bwarning:]])
    # Only for recorded events:
    tid: number
    seconds_before_end: number # of its process
    process_succeeded: flag
    launches_after: number # kernels that its process launched after a CUDA call failed
    # From the stack. Each is a frame, with name, label, place, module, file, kind and tool.
    top: value = find_frame(frames, function(f) return f.kind ~= "abort" end)
    culprit: >- # the frame to blame, which is never in libc
      value = find_frame(frames, function(f) return not one_of(f.kind, "abort", "libc", "allocator") end)
    python_site: >- # the innermost of the user's own Python code
      value = find_frame(frames, function(f) return f.python and f.kind == "" end)
    site: >- # the innermost that the user is likely to know
      value = find_frame(frames,
        function(f) return f.kind == "" and f.name ~= "" and (python_site == no_frame or f.file ~= "") end,
        function(f) return f.kind == "library" and f.name ~= "" end,
        function(f) return one_of(f.kind, "", "library") and f.module ~= "" end)
    cuda_frame: >-
      value = find_frame(frames,
        function(f) return f.kind == "runtime" and matches(f.name, "^cuda[A-Z]") end,
        function(f) return f.kind == "driver" and matches(f.name, "^cu[A-Z]") end)
    in_flight: text = cuda_frame.name
    # Autograd, XLA and NCCL's watchdog call CUDA on threads that have no Python frames. For a failure
    # on such a thread, this is the event that shows where the job's own code was.
    caller: value = recorded and caller_of(event) or no_caller
    named_site: value = caller.exists and caller.python_site ~= no_frame and caller.python_site or site
    in_site: text = named_site.label == "" and "" or " in " .. describe(named_site)
    at_site: text = named_site.label == "" and "" or ", in " .. describe(named_site)
    framework: text = either(framework_of(event), job_framework, runtime_of(event))

  job: # as the supervisor saw it
    command: text
    ended: flag
    failed: flag
    exit_code: number
    signal: text = exit_code > 128 and exit_code < 160 and signal_name(exit_code - 128) or ""
    launcher: text
    failed_on: text # the kind of event for which --fail-on ended it
    last_words: text # its last line, unless that shows progress
  process: # one that has a recording
    command: text
    modules: text # their paths, a line each
    pytest_test: text # the test that started it
    # Only for one that used CUDA:
    ancestors: text # their names, a line each
    tracer: text
    has_nvbit: flag
    exit_code: number
  python_thread: {} # of a process that crashed
  command_line: # one that a log shows
    command: text
  finished: {} # the program says that it is done

define:
  # A rule's `let` overrides these, to say what its event means for the rank.
  standing: '""'
  story: '""'
  no_frame: '{name = "", label = "", place = "", module = "", file = "", kind = "", tool = "", python = false, likely_module = 0}'
  # The innermost frame that passes the first test that any frame passes.
  find_frame: |
    function(frames, ...)
      for _, test in ipairs({...}) do
        for _, frame in ipairs(frames) do
          if test(frame) then return frame end
        end
      end
      return no_frame
    end
  frame_of_kind: function(frames, kind) return find_frame(frames, function(f) return f.kind == kind end) end
  has_kind: function(frames, kind) return frame_of_kind(frames, kind) ~= no_frame end
  has_function: |
    function(frames, pattern)
      return find_frame(frames, function(f) return matches(f.name, pattern) end) ~= no_frame
    end
  has_file: |
    function(frames, pattern)
      return find_frame(frames, function(f) return matches(f.file .. f.module, pattern) end) ~= no_frame
    end
  no_caller: first("python_thread", function() return false end)
  caller_of: |
    function(event)
      if not one_of(event.kind, "crash", "cuda_error") or find_frame(event.frames, function(f) return f.python end) ~= no_frame then
        return no_caller
      end
      local in_backward = all("python_thread", function(t) return t.pid == event.pid and has_function(t.frames, "run_backward") end)
      local in_autograd = has_function(event.frames, "autograd::Engine::thread_main")
      if #in_backward == 1 and in_autograd then return in_backward[1] end
      if event.kind == "crash" then return no_caller end
      local function may_be_its(e) return e.python_site ~= no_frame and not (e.rank < event.rank or e.rank > event.rank) end
      local raised = first("cuda_error", function(e) return e.raised and e.error == event.error and may_be_its(e) end)
      if raised.exists then return raised end
      -- A library that meets the error raises one of its own, which need not even name a status.
      local reworded = first_of({"library_error", "nccl_error", "python_error"}, function(e)
        local is_from_gpu = e.kind == "python_error" and in_autograd and not e.ordinary and has_file(e.frames, "/torch/autograd/") or
          e.kind == "library_error" and e.raised or e.kind == "nccl_error" and e.raised and e.result == "ncclUnhandledCudaError"
        return is_from_gpu and may_be_its(e) and event.unresolved and not went_on(e, 1)
      end)
      return reworded.exists and reworded or first("python_thread", function(t) return t.pid == event.pid and t.tid == t.pid end)
    end
  describe: function(frame) return frame.label .. (frame.place == "" and "" or " (" .. frame.place .. ")") end
  colon: 'function(text) return text == "" and "." or ": " .. text end'
  # A line without what a logger or a runtime has put before the message.
  gist: function(text) return capture(text, [[(?:^.*?(?:\d\] |Error:\s|== |what\(\):\s+))?(.*)]]) end
  percent: function(part, whole) return number(math.floor(100 * either(part / whole, 0) + 0.5)) .. "%" end
  # The value of the first {pattern, value} whose pattern the text matches, or "".
  choose: |
    function(text, choices)
      for _, choice in ipairs(choices) do
        if matches(text, choice[1]) then return choice[2] end
      end
      return ""
    end
  # The first event of the given kinds that passes the test, or else one whose `exists` is false.
  first_of: |
    function(kinds, test)
      local best = first(kinds[1], test)
      for _, kind in ipairs(kinds) do
        local event = first(kind, test)
        if not (best.position <= event.position) and event.exists then best = event end
      end
      return best
    end
  # Tests for all, first and seen.
  after: function(event) return function(other) return other.position > event.position end end
  before: function(event) return function(other) return other.position < event.position end end
  near: |
    function(event, lines)
      return function(other) return other.source == event.source and math.abs(other.line - event.line) <= lines end
    end

  # The next sign that the job ended badly.
  failure_after: |
    function(event)
      return first_of({"python_error", "cut_traceback", "crash", "uncaught_exception", "fatal_line", "killed", "exit_status", "job"},
        function(other)
          return other.position > event.position and (other.kind ~= "job" or other.failed) and
            (other.kind ~= "exit_status" or other.exit_code ~= 0)
        end)
    end
  # Whether the job continued after an event, by at least so many lines of progress, or to its end.
  went_on: |
    function(event, lines)
      local failure = failure_after(event)
      if failure.exists then return either(failure.progress - event.progress, event.progress_after) >= math.max(lines, 3) end
      return event.progress_after >= lines or seen("finished", after(event))
    end

  has_recording: seen("job") or seen("process")
  job_succeeded: first("job").ended and not first("job").failed
  job_command: either(fact("command"), first("job").command, first("process").command, last("command_line").command)
  batch_size: >-
    either(to_number(capture(job_command,
      [[(?:--(?:per[_-](?:device|gpu)[_-])?(?:train[_-]|micro[_-])?batch(?:[_-]?size)?|\bbatch_size| -b)[= ]+(\d+)\b]])),
      last("batch_setting").size)
  # Without these options, cutriage confirm would not see the failure, or would never end.
  confirm_options: >-
    (hung and "--hang-timeout " .. number(math.ceil(either(last("hang").seconds, 600))) .. "s " or "") ..
    (first("job").failed_on == "" and "" or "--fail-on " .. first("job").failed_on)
  rank_count: >-
    to_number(capture(job_command, [[(?: -np|--nproc[_-]per[_-]node|--num[_-](?:gpus|processes))[= ]+(\d+)\b]]))
  # Also where no process has a recording of its own.
  job_variable: |
    function(wanted) return either(variable(wanted), last("setting", function(s) return s.name == wanted end).setting) end
  scheduler: >-
    (seen("slurm_line") or seen("slurm_step")) and "slurm" or seen("pod_state") and "kubernetes" or
    job_variable("SLURM_JOB_ID") ~= "" and "slurm" or ""
  # A Slurm user has no root, and no GPU but those of the allocation.
  on_slurm: scheduler == "slurm"
  look_as_root: on_slurm and "Ask the cluster's administrators to look" or "Look"

  framework_names: |
    {{"vllm", "vllm"}, {"ggml|llama[._]", "llama.cpp"}, {"onnxruntime|ONNXRuntime", "onnxruntime"},
     {[[\bjax(lib)?\b|XlaRuntimeError|pjrt|external/xla/xla/(service|tsl)]], "jax"},
     {"tensorflow|keras|local_xla", "tensorflow"},
     {[[\btorch|PyTorch|c10|THC|\bat::]], "pytorch"}, {"mxnet|MXNet", "mxnet"}, {"(?i)paddle", "paddle"},
     {"cupy|chainer", "cupy"}, {"cudf|cuml|rmm", "rmm"}, {"(?i)caffe", "caffe"}}
  framework_of: |
    function(event)
      local words = event.text
      for _, frame in ipairs(event.frames) do words = words .. " " .. frame.file .. frame.module .. " " .. frame.name end
      return choose(words, framework_names)
    end
  # JAX shares these parts of TensorFlow, so they count only where nothing else names a framework.
  runtime_of: |
    function(event)
      local pattern = "stream_executor|bfc_allocator"
      return (matches(event.text, pattern) or has_function(event.frames, pattern) or has_file(event.frames, pattern)) and "tensorflow" or ""
    end
  job_framework: |
    (function()
      for _, name_of in ipairs({framework_of, runtime_of}) do
        local name = name_of(first_of({"python_error", "cut_traceback", "pool_start", "library_error", "crash"},
          function(other) return name_of(other) ~= "" end))
        if name ~= "" then return name end
      end
      return ""
    end)()

messages:
  - id: shell-command
    event: command_line
    pattern:
      # After a prompt, set -x's plus sign, or a notebook's exclamation mark
      - '^(?:\(\S+\) )?(?:\S+@\S+|\[\S+@[^\]]+\]|~\S*)?\s?[$#+!%] ?(?P<command>(?:\w+=\S* )*(?:\S*/)?(?:python[\d.]*|torchrun|deepspeed|accelerate|vllm) .*)'
      - '^(?:\(\S+\) )?(?:\S+@\S+|\[\S+@[^\]]+\]|~\S*)?\s?[$#+!%] ?(?P<command>(?:\w+=\S* )*(?:\S*/)?(?:horovodrun|mpirun|mpiexec|srun|nvprof|nsys|ncu) .*)'
      - '^(?:\(\S+\) )?(?:\S+@\S+|\[\S+@[^\]]+\]|~\S*)?\s?[$#+!%] ?(?P<command>(?:\w+=\S* )*(?:\S*/)?(?:compute-sanitizer|cuda-memcheck) .*)'
      # Pasted with no prompt
      - '^(?P<command>(?:sudo )?(?:nvprof|nsys profile|ncu|torchrun|mpirun|horovodrun) +[-./].*)'
    examples:
      match:
        - '(base) ada@box:~/net$ python train.py --lr 0.1'
        - '+ srun python train.py'
        - 'nvprof ./app'
        - '$ compute-sanitizer ./app'
      no_match: ['python 3.11 is required', 'nvprof is deprecated']
  - id: program-finished
    event: finished
    pattern:
      # Programs' own words
      - '(?i)^\W*(?:training|job|run|fine-?tuning) (?:is |has )?(?:completed?|finished|done|succeeded)\b(?:[\s.!*=]*$|[.!,]? (?:successfully|in |after |do not))'
      - '(?i)^\W*(?:evaluation|inference) (?:is |has )?(?:completed?|finished|done|succeeded)\b(?:[\s.!*=]*$|[.!,]? (?:successfully|in |after |do not))'
      - '(?i)^\W*(?:finished training|all done|done)\b(?:[\s.!*=]*$|[.!,]? (?:successfully|in |after |do not))'
      - '(?i)[;,.:] training (?:is )?(?:completed?|finished|done)\W*$'
      - '(?i)exit(?:ed with|s with)? (?:code|status):? 0\b'
      # Transformers, Lightning and DeepSpeed
      - '^\W*train_runtime\W+\d'
      - 'Trainer\.fit` stopped' # the first backtick is taken for Markdown's
      - 'exits successfully'
      # ComfyUI, Uvicorn, llama.cpp and pytest
      - 'Prompt executed in'
      - 'Application startup complete'
      - '(?i)server is listening'
      - '^=+ \d+ passed'
    examples:
      match:
        - 'Training complete.'
        - '{''train_runtime'': ''2.5'', ''train_loss'': ''0.69''}'
        - 'Process finished with exit code 0'
        - 'Evaluation finished in 30 s'
        - 'Finished Training'
        - 'Saved the model; training complete.'
        - '`Trainer.fit` stopped: `max_epochs=3` reached.'
        - 'Process 812 exits successfully.'
        - 'Prompt executed in 3.20 seconds'
        - 'INFO:     Application startup complete.'
        - 'main: server is listening on http://127.0.0.1:8080'
        - '===== 42 passed in 3.1s ====='
      no_match: ['Training done for shard 3, starting the next']
