causes:
  job.terminated: The job was ended from outside, by a time limit, a preemption, a signal or Ctrl-C.
  app.error: An ordinary error of the program, which has nothing to do with the GPU, memory or set-up.
  unknown: The job failed, and no rule explains why.

events:
  outside_signal: # one that reached the supervisor on its way to the job
    signal: text
    seconds_before_end: number

define:
  stop_signals: '"^SIG(TERM|INT|HUP|QUIT|XCPU|ALRM|USR[12])$"'
  fault_signals: '"^SIG(SEGV|BUS|ILL|FPE|ABRT|TRAP|SYS)$"'

rules:
  - id: fatal-signal-from-outside
    cause: job.terminated
    event: crash
    when: from_outside
    confidence: certain
    summary: Process {sender} sent {signal} to the job, which was{either(in_site, " running")} at the time.
    fixes: The job did not crash by itself. Watchdogs send this signal to get a core file of a job that seems stuck.
    examples:
      match:
        - events: [{kind: crash, signal: SIGABRT, sender: 77}]
      no_match:
        - events: [{kind: crash, signal: SIGABRT}]

  - id: stopped-from-outside
    cause: job.terminated
    event: [outside_signal, job]
    let: {ending: first("job")}
    when: >-
      matches(signal, stop_signals) and (ending.signal == signal or signal_name(ending.exit_code - 128) == signal or
        one_of(signal, "SIGTERM", "SIGINT", "SIGHUP") and seconds_before_end < 60)
    confidence: certain
    retry: true
    summary: The job was {signal == "SIGINT" and "interrupted (SIGINT, as from Ctrl-C)" or "told to stop (" .. signal .. ")"}.
    fixes:
      - when: signal == "SIGHUP"
        text: Its terminal was closed. Start long jobs under tmux or nohup.
      - when: not one_of(signal, "SIGHUP", "SIGINT")
        text: If nobody meant that, look for a time limit or a preemption, and save a checkpoint on {signal}.
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGTERM}]
        - events: [{kind: outside_signal, signal: SIGTERM, seconds_before_end: 2}, {kind: job, ended: true, exit_code: 1}]
      no_match:
        - events: [{kind: outside_signal, signal: SIGUSR1, seconds_before_end: 2}, {kind: job, ended: true, exit_code: 1}]

  - id: broken-pipe
    cause: job.terminated
    event: job
    when: signal == "SIGPIPE"
    role: symptom
    confidence: certain
    summary: The job wrote to a pipe whose reader had gone (SIGPIPE).
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGPIPE}]
      no_match:
        - events: [{kind: job, ended: true, exit_code: 13}]

  - id: python-exception
    cause: app.error
    event: python_error
    fallback: true
    confidence: likely
    summary: The program raised {exception}{in_site}{colon(message)}
    fixes: Start{either(in_site, " at the last frame of the traceback")}. Nothing here points at the GPU, memory or the set-up.
    examples:
      match:
        - |
          File "train.py", line 9, in main
          KeyError: 'label'
      no_match:
        - |
          File "train.py", line 9, in main
          RuntimeError: CUDA error: out of memory

  - id: ended-by-fault
    cause: crash.native
    event: job
    when: matches(signal, fault_signals)
    role: follow-on
    confidence: certain
    summary: The job was ended by {signal}, and no stack was captured.
    evidence: A program that is static, setuid or blocks the signal is out of the injector's reach.
    fixes: Turn on core files with ulimit -c unlimited, run it again, and open the core in gdb.
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGSEGV}]
      no_match:
        - events: [{kind: job, ended: true, signal: SIGTERM}]

  - id: unexplained-failure
    cause: unknown
    event: [job, process]
    when: kind == "job" and failed or kind == "process" and exit_code > 0 and not seen("job")
    fallback: true
    role: follow-on
    confidence: possible
    summary: >-
      The job {known(exit_code) and "exited with code " .. number(exit_code) or "was ended by " .. signal},
      and nothing that was recorded says why.
    cite: last("cuda_error", function(e) return e.unresolved end)
    fixes: Read the last lines of its output.
    examples:
      match:
        - events: [{kind: job, ended: true, failed: true, exit_code: 3}]
      no_match:
        - events: [{kind: job, ended: true, exit_code: 0}]

  - id: end-not-recorded
    event: job
    when: not ended
    role: harmless
    summary: The job's end was not recorded. It is still running, or it was killed along with cutriage.
    examples:
      match:
        - events: [{kind: job}]
      no_match:
        - events: [{kind: job, ended: true}]
