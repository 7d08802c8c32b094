# What the stages of a verdict must know of an event, to split a job into runs and to walk back from
# a run's ending. A rule's `let` overrides any of these for its findings. Amounts of work are in
# lines of progress.

events:
  any:
    # The exception whose text the event is part of, or else the event itself.
    carrier: >-
      value = raised and either_event(first("python_error", function(p) return p.line == raised_at and p.source == source end), event) or event
    # What the event shows to be over:
    #   main      the main program of a command
    #   process   some process
    #   shell     a command, as its shell reports
    #   launcher  a command, as a launcher, a scheduler or a CI system reports
    #   success   the program's work
    ends: >-
      text = kind == "python_error" and (in_main and not handled and not known(wraps_at) and not tests_passed and "main" or "") or
        kind == "crash" and (from_shell and "shell" or recorded and crashed_in_main(event) and "main" or "process") or
        kind == "uncaught_exception" and "process" or
        kind == "killed" and (known(pid) and "process" or "shell") or
        (kind == "exit_status" and exit_code ~= 0 or kind == "told_to_stop" and not job_succeeded or is_schedulers(event)) and "launcher" or
        kind == "finished" and "success" or ""
    starts_run: flag = kind == "run_start" or kind == "command_line"
    # It answers the failure of another rank, or of a child.
    reacts: >-
      flag = one_of(kind, "peer_gone", "collective_timeout", "collective-timed-out") or
        kind == "teardown" and not matches(text, "srun|slurm") or
        kind == "exit_status" and launcher ~= "" and (launcher ~= "srun" or rank > 0 or matches(text, "tasks ")) or
        kind == "python_error" and reports_child
    # How much work may follow it, although it ended the job. Other ranks go on for a moment, a
    # scheduler waits before it kills, and Python writes its buffered stdout after the traceback
    # unless it was given a script.
    grace: >-
      number = bytes_after < 9000 and flushes_late(carrier) and not seen("run_start", later_in_log(event)) and math.huge or
        (is_schedulers(event) or matches(text, "slurmstepd")) and 300 or
        one_of(kind, "told_to_stop", "outside_signal") and 50 or
        carrier.kind == "python_error" and (carrier.was_caught and 1.5 or 5) or
        (ends == "shell" or kind == "exit_status" and launcher == "") and 5 or
        (reacts or ends ~= "" or kind == "oom_kill") and 20 or 3
    # A series counts from its last sample. Most recorded events describe a state, and have no place.
    work_after: >-
      number = known(progress_spanned) and math.max(progress_after - progress_spanned - 50, 0) or
        recorded and not one_of(kind, "crash", "cuda_error", "device_oom", "host_refusal", "cupti_error") and 0 or progress_after
    # The job recovered from it, whatever followed.
    got_past: flag = carrier.was_ignored or finished_after(event) or trained_to_the_end(event)
    was_ignored: flag
    # It has a traceback, which does not reach the start of a program, a thread or a process.
    was_caught: flag = carrier ~= event and carrier.was_caught
    # A warning, or a line far above the next exception.
    hearsay: >-
      flag = not recorded and carrier.kind ~= "python_error" and ends == "" and not known(progress_spanned) and not is_official(event) and
        (warned or first("python_error", later_in_log(event)).line - line > 200)
    # An ending that needs no earlier error to explain it.
    self_contained: flag = is_schedulers(event) or kind == "told_to_stop" or kind == "outside_signal" and not from_job
    # A state that holds until the end, rather than something that happened once.
    lasts: flag
    # The most that this event alone can support.
    confidence_cap: >-
      text = in_shared_file and "possible" or
        (recorded or is_official(event) or (carrier.kind == "python_error" or is_in_crash_banner(event)) and not (progress_after >= grace))
        and "certain" or "likely"
    # The verdict adds nothing to what the job's user has just seen or done.
    obvious: flag
    # Its signature is that of its exception, its crash or its words, as for a rule's own pattern.
    signed_by_line: flag

  run_start: # the log repeats one of its first lines, or a notebook's next cell begins
    command: text
  alarming_line: # one of the log's last lines that look like errors, and that no healthy part printed
    # The log stops here, and does not show how the job ended. Set-up scripts complain and go on.
    ends_log: >-
      flag = not has_recording and not warned and progress_after < 0.1 and bytes_after < 2000 and not seen("finished") and
        not failure_after(event).exists and not seen("python_error", near(event, 60)) and
        not matches(text, "(?i)register cu\\w+ factory|ld\\.so|slurmstepd.*(chdir|cgroup|TMPDIR)|module|conda|activate|pip's dependency")

define:
  # The traits of causes.
  is_independent_of_peers: function(cause) return matches(cause, "^dist\\.network") end
  is_sticky: function(cause) return matches(cause, "^kernel\\.") and not matches(cause, "launch-config|library|graph-capture") end
  shows_live_stacks: function(cause) return one_of(cause, "job.hang", "job.terminated", "dist.timeout") end
  # What `run` tells of even if the job exits with 0, and what --fail-on can end a job for.
  alarm_of: |
    function(event, cause)
      local kind, carrier = event.kind, event.carrier
      return event.in_shared_file and "" or
        kind == "not_finite" and (event.is_figure and not event.got_past and (event.length >= 3 or first("job").ended) and "nan" or "") or
        matches(cause, "^gpu-oom") and one_of(kind, "device_oom", "cuda_error") and not event.recovered and "oom" or
        (kind == "crash" or carrier.ends == "main" and carrier.outermost_file ~= "<string>" and cause ~= "job.terminated") and "crash" or
        (kind == "outside_signal" and not event.from_job or kind == "told_to_stop" and event.signal == "SIGTERM") and
          (was_at_work or hung and not seen("finished")) and "stop" or ""
    end

  either_event: function(one, other) return one.exists and one or other end
  later_in_log: function(event) return function(other) return other.source == event.source and other.line > event.line end end
  same_process: |
    function(a, b)
      return not (a.rank < b.rank or a.rank > b.rank or a.pid < b.pid or a.pid > b.pid) and
        (a.recorded or b.recorded or a.source ~= b.source or a.speaker == b.speaker or a.rank == b.rank or not known(a.rank + b.rank))
    end
  is_schedulers: function(event) return one_of(event.kind, "time-limit", "preempted") end
  # A scheduler's or Linux's own record.
  is_official: |
    function(event)
      return is_schedulers(event) or one_of(event.kind, "slurm_step", "pod_state", "oom_kill", "xid") or matches(event.text, "NVRM: ")
    end
  # A crash, or what a process printed as it crashed or failed.
  is_in_crash_banner: |
    function(event)
      local function beside(other)
        return other.source == event.source and other.line - event.line <= 12 and event.line - other.line <= 3
      end
      return first_of({"crash", "uncaught_exception", "fatal_line", "killed", "exit_status"}, beside).exists or
        first("job").failed and event.progress_after < 1
    end
  crashed_in_main: |
    function(crash)
      return not known(crash.rank) and has_function(crash.frames, "^<module>$") and not has_function(crash.frames, "_bootstrap|_worker_loop")
    end
  # With python -m, and under Hydra, which prints the traceback itself.
  flushes_late: |
    function(event)
      return event.kind == "python_error" and event.outermost == "_run_module_as_main" or
        seen("hydra_error", function(h) return h.source == event.source and h.line >= event.line and h.progress - event.progress < 2 end)
    end
  finished_after: |
    function(event)
      return not event.recorded and event.progress_after >= 1 and not failure_after(event).exists and
        seen("finished", function(f) return f.position > event.position and not (f.source == event.source and f.progress - event.progress < 1) end) and
        not (event.grace > 50)
    end
  # The error was caught, and the job's other stream shows its training complete.
  trained_to_the_end: |
    function(event)
      return event.was_caught and event.progress_unplaced >= 3 and not (event.grace > 50) and not failure_after(event).exists and
        seen("finished", function(f) return f.source ~= event.source and matches(f.text, "(?i)train") end)
    end
  # A test may make a child fail on purpose.
  tests_passed: >-
    job_succeeded and (matches(job_command, [[\b(pytest|ctest|unittest|tox)\b]]) or seen("finished", function(f) return matches(f.text, "\\d passed") end))
  was_at_work: >-
    not seen("finished") and (seen("step_report") or seen("epoch_report") or seen("loss_report") or
      seen("where_stopped", function(s) return has_function(s.frames, "^(fit|train|train(ing)?_step|backward)$") end)) and
    not (last("step_report").step >= last("step_report").total_steps and not last("step_report").in_epoch)

messages:
  - id: run-starts # coreutils' nohup.c
    event: run_start
    pattern: '^nohup: ignoring input'
    examples: {match: ['nohup: ignoring input']}
