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
    raised: flag # it is the text of a Python exception
    # Only for recorded events:
    tid: number
    seconds_before_end: number # of its process
    process_succeeded: flag
    # From the stack. Each is a frame, with name, label, place, module, kind and tool.
    top: value = find_frame(frames, function(f) return f.kind ~= "abort" end)
    culprit: >- # whose code it was: libc only does what it is told
      value = find_frame(frames, function(f) return not one_of(f.kind, "abort", "libc", "allocator") end)
    site: >- # the innermost that the user is likely to know
      value = find_frame(frames,
        function(f) return f.kind == "" and f.name ~= "" end,
        function(f) return f.kind == "library" and f.name ~= "" end,
        function(f) return one_of(f.kind, "", "library") and f.module ~= "" end)
    cuda_frame: >-
      value = find_frame(frames,
        function(f) return f.kind == "runtime" and matches(f.name, "^cuda[A-Z]") end,
        function(f) return f.kind == "driver" and matches(f.name, "^cu[A-Z]") end)
    in_flight: text = cuda_frame.name
    in_site: text = site.label == "" and "" or " in " .. describe(site)

  job: # as the supervisor saw it
    command: text
    ended: flag
    failed: flag
    exit_code: number
    signal: text
  process: # one that has a recording
    command: text
    modules: text # their paths, a line each
    exit_code: number
  command_line: # one that a log shows
    command: text
  python_error:
    exception: text
    message: text
  stack: {} # one that was printed with no message that we know

define:
  no_frame: '{name = "", label = "", place = "", module = "", kind = "", tool = "", likely_module = 0}'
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
  describe: function(frame) return frame.label .. (frame.place == "" and "" or " (" .. frame.place .. ")") end
  colon: 'function(text) return text == "" and "." or ": " .. text end'
  percent: function(part, whole) return number(math.floor(100 * either(part / whole, 0) + 0.5)) .. "%" end
  # The value of the first {pattern, value} whose pattern the text matches, or "".
  choose: |
    function(text, choices)
      for _, choice in ipairs(choices) do
        if matches(text, choice[1]) then return choice[2] end
      end
      return ""
    end

  has_recording: seen("job") or seen("process")
  job_succeeded: first("job").ended and not first("job").failed
  job_command: either(fact("command"), first("job").command, first("process").command, last("command_line").command)
  batch_size: >-
    to_number(capture(job_command,
      [[(?:--(?:per[_-](?:device|gpu)[_-])?(?:train[_-]|micro[_-])?batch(?:[_-]?size)?|\bbatch_size| -b)[= ]+(\d+)\b]]))
  rank_count: >-
    to_number(capture(job_command, [[(?: -np|--nproc[_-]per[_-]node|--num[_-](?:gpus|processes))[= ]+(\d+)\b]]))

messages:
  - id: shell-command
    event: command_line
    pattern: '^(?:\(\S+\) )?(?:\S+@\S+|\[\S+@[^\]]+\])?\s?[$#+>!] ?(?P<command>(?:\w+=\S* )*(?:\S*/)?(?:python[\d.]*|torchrun|horovodrun|mpirun|mpiexec|srun|deepspeed|accelerate|nvprof|nsys|ncu|compute-sanitizer|cuda-memcheck|vllm) .*)'
    examples:
      match: ['(base) ada@box:~/net$ python train.py --lr 0.1', '+ srun python train.py']
      no_match: ['python 3.11 is required']
