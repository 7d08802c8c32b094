# Which profiler a job ran under, whether it fits the machine, and what part it has in a stack.

define:
  profiler_tools: |
    {{[[(^|[ /])nsys nvprof ]], "nsys"}, {[[(^|[ /])nvprof( |$)|/libcuinj]], "nvprof"},
     {[[(^|[ /])nsys (profile|launch)|/libToolsInjection]], "nsys"},
     {[[(^|[ /])(ncu|nv-nsight-cu-cli)( |$)|/libcuda-injection]], "ncu"},
     {[[(^|[ /])(compute-sanitizer|cuda-memcheck)( |$)|/libsanitizer-collection]], "compute-sanitizer"},
     {[[(^|[ /])cuda-gdb( |$)]], "cuda-gdb"},
     {[[(?i)(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*nvbit|(?m:^/.*nvbit.*\.so$)]], "NVBit"},
     {[[(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*(cupti|[iI]njection)]], "the injected profiler"},
     {[[(^|[ /])(hpcrun|tau_exec|scorep)( |$)]], "the profiler"}}
  # Linux cuts a process's name to 15 bytes.
  profiler_processes: |
    {{"(?m)^nvprof$", "nvprof"}, {"(?m)^nsys(-launcher)?$", "nsys"}, {"(?m)^(ncu|nv-nsight-cu.*)$", "ncu"},
     {"(?m)^(compute-sanitiz|cuda-memcheck)", "compute-sanitizer"}, {"(?m)^cuda-gdb", "cuda-gdb"}}
  profiler_of_process: >-
    function(p)
      return either(choose(p.modules, profiler_tools), choose(p.tracer .. "\n" .. p.ancestors, profiler_processes), p.has_nvbit and "NVBit" or "")
    end
  profiler_in_environment: >-
    either(variable("NVPROF_ID") ~= "" and "nvprof" or "",
      variable("NSYS_PROFILING_SESSION_ID") ~= "" and "nsys" or "",
      variable("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ~= "" and "ncu" or "",
      variable("NV_SANITIZER_INJECTION_PORT_BASE") ~= "" and "compute-sanitizer" or "")
  # The tool that made the call into CUPTI.
  client_of: |
    function(frames)
      local known_tool = find_frame(frames, function(f) return f.kind == "profiler" and f.tool ~= "CUPTI" end).tool
      if known_tool == "injected profiler" then return capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$") end
      return either(known_tool, frames[1] and capture(frames[1].module, "[^/]+$") or "", "a profiler")
    end
  # A profiler in the job that was at work at the end. Kineto stays subscribed after it has stopped.
  active_client: |
    (function()
      local call = last("profiler_call", function(c) return not matches(c.action, "range") end)
      return one_of(call.action, "subscribe", "start") and call.tool or ""
    end)()
  # The tool that the job ran under, or "".
  outer_profiler: >-
    either(choose(job_command, profiler_tools),
      choose(first("crash", function(c) return c.from_shell end).text, profiler_tools),
      first("profiler_attached").exists and first("profiler_attached").tool or "",
      profiler_of_process(first("process", function(p) return profiler_of_process(p) ~= "" end)),
      profiler_in_environment,
      capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$"))
  # A mapped libcupti is no profiler: PyTorch always maps it.
  profiler: either(outer_profiler, active_client)
  # "libcupti.so.12 and libcupti.so.13", if the process had two.
  two_cuptis: |
    function(event)
      local modules = first("process", function(p) return p.pid == event.pid and matches(p.modules, "/libcupti") end).modules
      local one, other = capture(modules, [[/(libcupti[^/\n]*)]]), capture(modules, [[(?s).*/(libcupti[^/\n]*)]])
      return one ~= other and one .. " and " .. other or ""
    end
  # Whether the machine has GPUs, and all of them pass the test.
  every_gpu: 'function(test) return seen("machine_gpu") and count("machine_gpu", test) == count("machine_gpu") end'
  misfit: |
    function(tool)
      local gpu = first("machine_gpu")
      local fails = tool == "nvprof" and every_gpu(function(g) return g.capability >= 8 end) or
        tool == "ncu" and every_gpu(function(g) return g.capability < 6.1 end)
      return fails and tool .. " does not support this machine's " .. gpu.model .. " (compute capability " .. number(gpu.capability) .. ")" or ""
    end

  # JAX wraps ordinary calls in a function of the same file, so only these functions count.
  is_profilers: |
    function(frame)
      return frame.kind == "profiler" or
        frame.python and matches(frame.file, "/jax/_src/profiler\\.py$") and matches(frame.name, "^(start|stop)_(trace|server|and_)")
    end
  # Whether the frame is one of the program's, rather than one that any thread of a tool has.
  is_programs: |
    function(frame)
      return frame.python or one_of(frame.kind, "library", "interpreter", "runtime", "allocator") or
        one_of(frame.kind, "", "driver") and frame.name ~= ""
    end
  has_program_outside: |
    function(frames, index)
      for i = index + 1, #frames do
        if is_programs(frames[i]) then return true end
      end
      return false
    end
  # The index of the innermost frame in which a profiler does work of its own, or 0. nsys also starts every
  # thread, and passes on each of the program's blocking calls to libc. That is harmless unless malloc made the call,
  # since the hook allocates too.
  profiler_index: |
    function(frames)
      for i, frame in ipairs(frames) do
        local passes_on = i > 1 and matches(frame.name, "^NSYS_OSRT_") and not has_kind(frames, "allocator")
        local starts_thread = i > 1 and frame.tool == "nsys" and is_programs(frames[i - 1]) and
          has_kind(frames, "start") and not has_program_outside(frames, i)
        if is_profilers(frame) and not passes_on and not starts_thread then return i end
      end
      return 0
    end
  profiler_frame: function(frames) return frames[profiler_index(frames)] or no_frame end
  # Whether only code of these kinds, libc's and the allocator's, lies inside the profiler's frame.
  is_in_profiler: |
    function(frames, ...)
      local index = profiler_index(frames)
      for i = 1, index - 1 do
        if frames[i].python or not one_of(frames[i].kind, "abort", "libc", "allocator", "profiler", ...) then return false end
      end
      return index > 0
    end
  # A tool's own threads wait all the time, so it must be one of the program's.
  waits_in_profiler: |
    function(frames)
      return is_in_profiler(frames, "driver") and has_program_outside(frames, profiler_index(frames))
    end
  # gdb, Linux and cutriage name the thread that crashed, cut to 15 bytes. The names are from the tools' strings.
  is_on_profilers_thread: function(event) return matches(event.text, "Cupti_Worker_Th|CUPTI worker th") end
