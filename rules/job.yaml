causes:
  job.terminated: The job was ended from outside, by a time limit, a preemption, a signal or Ctrl-C.
  job.disk-full: A disk is full, or a quota is used up.
  job.hang: The job stopped making progress, and nothing says why.

events:
  outside_signal: # a signal that reached the supervisor on its way to the job
    signal: text
    seconds_before_end: number
    from_job: flag # one of the job's own processes sent it
  told_to_stop: # a process says that it got a signal
    signal_number: number
    signal: text = signal_name(signal_number)
    grace: number = matches(text, "CANCELLED AT|slurmstepd") and 300 or 50 # Slurm waits before it kills
    # A script ends its monitors and servers once the work is done.
    got_past: >-
      flag = finished_after(event) or matches(text, [[[Tt]erminated\s.*\b(nvidia-smi|tail|watch|sleep|tensorboard|dcgmi|gpustat)\b]]) or
        matches(text, "Terminated") and not matches(text, "srun") and not seen("job") and
        seen("finished", function(f) return f.source == source and f.line < line and progress - f.progress < 1 end)

define:
  timeout_limit: >-
    capture(first("job").command, [[(?:^|[\s/'";&])timeout(?: (?:-[ks] \S+|--(?:kill-after|signal) \S+|-\S+))* ([\d.]+[smhd]?) ]])
  ended_by_timeout: timeout_limit ~= "" and first("job").exit_code == 124 and not hung
  # A job that exits with 0 has no cause, so there the stop must be told beside the hang.
  hang_explains_stop: hung and not job_succeeded
  stop_signals: '"^SIG(TERM|INT|HUP|QUIT|XCPU|ALRM|USR[12])$"'
  fault_signals: '"^SIG(SEGV|BUS|ILL|FPE|ABRT|TRAP|SYS)$"'
  # Slurm says why it ended the job, which tells more than the signal that it sent.
  slurm_ended_it: >-
    on_slurm and (seen("time-limit") or seen("preempted") or
      seen("slurm_step", function(s) return matches(s.state, "^(TIMEOUT|DEADLINE|PREEMPTED|NODE_FAIL)") end))
  stopped_itself: >-
    seen("outside_signal", function(s) return s.from_job and matches(s.signal, stop_signals) end) and
    not seen("outside_signal", function(s) return not s.from_job and matches(s.signal, stop_signals) end)
  was_cancelled: >-
    not slurm_ended_it and seen("slurm_step", function(s)
      return matches(s.state, "^CANCELLED by") or matches(s.state, "^CANCELLED") and matches(s.step, "^[0-9_+]+$") end)
  # Whether a launcher had begun to end the ranks, or one had failed, before the event.
  in_teardown: |
    function(event)
      return seen("teardown", before(event)) or seen("exit_status", function(other)
        return other.position < event.position and other.launcher ~= "" and other.signal ~= "SIGTERM" and
          other.signal ~= "SIGKILL" and other.exit_code ~= 0
      end)
    end

messages:
  - id: got-stop-signal
    event: told_to_stop
    pattern:
      # torch/distributed/elastic
      - 'Received (?:Signals\.(?P<signal>SIG\w+)|(?P<signal_number>\d+)) death signal'
      - 'closing signal (?P<signal>SIG(?:HUP|INT))'
      - 'SignalException: Process \d+ got signal: (?P<signal_number>\d+)'
      # Lightning, submitit and programs' own handlers
      - '(?i:received|caught|got|bypassing|handling) (?:(?i:signal):? ?(?:Signals\.)?)?(?:(?P<signal>SIG(?:TERM|INT|HUP|XCPU))|(?P<signal_number>15)\b)'
      # glog and abseil, Paddle, and Intel's Fortran
      - '\*\*\* (?P<signal>SIG(?:TERM|INT)) '
      - 'Termination signal. is detected'
      - 'forrtl: error \(78\)'
      # strsignal and its translations, in bash and dash; ksh; zsh
      - '(?:^|\d +|\]\+? +|\])(?:Terminated(?:: 15)?|Hangup|Beendet|Complété|已终止|Завершено)(?:\s*$|\s{2,}\S)'
      - '^\S+: (?:line \d+: )?\d+: (?:Terminated|Hangup)\s*$'
      - '(?:^zsh:|^\[\d+\] +(?:[-+]|(?:[-+] )?\d+)) (?:terminated|hangup) {2,}\S'
      # slurmstepd's req.c, srun, Open MPI and GitHub's runner
      - '\*\*\* (?:JOB|STEP) \d.* CANCELLED AT'
      - 'srun: (?:Force Terminated job|interrupt|sending Ctrl-C)'
      - '(?:mpirun|mpiexec|orterun|PRTE): Forwarding signal (?:1|2|15)\b'
      - 'The operation was canceled\.'
    unless: 'DUE TO TASK FAILURE|DataLoader|handler (?:for|on)|[Rr]egister|requeue'
    examples:
      match:
        - Received 1 death signal, shutting down workers
        - 'Received SIGTERM: 15'
        - Terminated
        - 'job.sh: line 1: 812: Terminated'
        - 'zsh: terminated  python train.py'
        - '[2026-01-01T00:00:00.123] error: *** JOB 5 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE to SIGNAL Terminated ***'
        - 'srun: Force Terminated job 5'
        - 'mpirun: Forwarding signal 15 to job'
        - The operation was canceled.
        - {log: 'job.sh: line 9:   812 Terminated              nvidia-smi -l 5', verdict: none}
        - 'slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2025-01-01T00:00:00 ***'
        - 'Sending process 12 closing signal SIGHUP'
        - 'SignalException: Process 12 got signal: 15'
        - '*** SIGTERM received at time=1767225600 on cpu 3 ***'
        - 'FatalError: `Termination signal` is detected by the operating system.'
        - 'forrtl: error (78): process killed (SIGTERM)'
        - 'PRTE: Forwarding signal 15 to job'
      no_match: ['Terminated 3 idle workers']

shared:
  stopped: &stopped {standing: '"told-to-stop"'}
  stopped-by-scheduler: &stopped-by-scheduler
    standing: '"told-to-stop"'
    grace: reported_first(event) and math.huge or event.grace
  save-on-signal: &save-on-signal
    - when: scheduler == "slurm"
      text: 'Get a warning in time to save a checkpoint: #SBATCH --signal=USR1@300, with --requeue.'
    - when: scheduler ~= "slurm"
      text: Save a checkpoint on SIGTERM, and resume from the latest one.

rules:
  - id: time-limit
    cause: job.terminated
    let: *stopped-by-scheduler
    pattern:
      - 'CANCELLED AT .* DUE TO TIME LIMIT' # Slurm
      - 'has exceeded its time limit' # salloc
      - 'job killed: (?:walltime|cput) .*exceeded limit' # PBS
      - 'TERM_(?:RUN|CPU)LIMIT|TERM_DEADLINE:' # LSF
      - 'exceeded hard wallclock' # Grid Engine
      - 'CPU time limit exceeded|Cputime limit exceeded|Exceeded CPU time limit|cpu limit exceeded {2}' # SIGXCPU, in bash, tcsh, ksh and zsh
      - 'exceeded the maximum execution time|The action .* has timed out after' # GitHub
      - 'execution took longer than \S+' # GitLab
      - 'longer than (?:the )?specified deadline' # Kubernetes
      - 'Build timed out|MaxRuntimeExceeded' # Jenkins, SageMaker
      # submitit's job_environment.py
      - 'Job not requeued because: timed-out'
      - 'user-provided time limit for job execution has been reached' # Open MPI
    event: [slurm_step, pod_state]
    when: not hang_explains_stop and (kind == "slurm_step" and one_of(state, "TIMEOUT", "DEADLINE") or kind == "pod_state" and reason == "DeadlineExceeded" or kind == "time-limit")
    confidence: certain
    summary: The job ran into its time limit.{where_it_was}
    cite: stopped_at
    fixes:
      - when: scheduler == "slurm" or kind == "slurm_step"
        text: 'Ask for more time with #SBATCH --time=, or resume from a checkpoint in a new job.'
      - when: scheduler ~= "slurm" and kind ~= "slurm_step"
        text: Raise the time limit, or resume from a checkpoint in a new job.
      - *save-on-signal
    examples:
      match:
        - 'salloc: Job 5 has exceeded its time limit and its allocation has been revoked.'
        - '=>> PBS: job killed: walltime 3650 exceeded limit 3600'
        - 'TERM_RUNLIMIT: job killed after reaching LSF run time limit.'
        - 'job 5.1 exceeded hard wallclock time'
        - 'CPU time limit exceeded'
        - 'Cputime limit exceeded'
        - 'job.sh: line 1: 812: Exceeded CPU time limit'
        - 'The action ''train'' has timed out after 30 minutes.'
        - 'ERROR: Job failed: execution took longer than 1h0m0s seconds'
        - 'Job was active longer than specified deadline'
        - 'Build timed out (after 30 minutes).'
        - 'Stopped: MaxRuntimeExceeded'
        - 'slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***'
        - The job running on runner 4 has exceeded the maximum execution time of 360 minutes.
        - |
          JobID|State|Elapsed
          77|TIMEOUT|04:00:12
        - log: |
            TERM_RUNLIMIT: job killed after reaching LSF run time limit.
            Exited with exit code 140.
            The output (if any) follows:
            step 1 loss 0.5
            step 2 loss 0.5
            step 3 loss 0.5
            step 4 loss 0.5
            step 5 loss 0.5
            step 6 loss 0.5
          verdict: job.terminated
          says: [time limit]
        - 'submitit.core.utils.UncompletedJobError: Job not requeued because: timed-out and not checkpointable.'
        - 'TERM_DEADLINE: job killed after deadline expires.'
        - 'zsh: cpu limit exceeded  ./train'
        - 'The user-provided time limit for job execution has been reached:'
      no_match: ['77|COMPLETED|03:10:00']

  - id: preempted
    cause: job.terminated
    let: *stopped-by-scheduler
    pattern:
      - 'CANCELLED AT .* DUE TO (?:PREEMPTION|JOB REQUEUE|NODE FAILURE)' # Slurm
      - '(?i)job (?:is|was|has been) (?:being )?(?:preempted|timed-out)' # submitit
      - '(?i)preemption notice|spot (?:instance )?(?:interruption|termination)'
      - 'runner has received a shutdown signal' # GitHub
      - 'TERM_(?:PREEMPT|REQUEUE_\w+|WINDOW|LOAD):' # LSF
      - 'PBS: job killed: node \d+ .*requested job (?:die|terminate)' # PBS
      - 'Pod was terminated in response to imminent node shutdown' # kubelet's nodeshutdown
      # srun
      - 'srun: error: Node failure on '
    event: [slurm_step, pod_state]
    when: >-
      kind == "preempted" or kind == "slurm_step" and matches(state, "^(PREEMPTED|NODE_FAIL)") or
      kind == "pod_state" and reason ~= "OOMKilled" and
        not (one_of(reason, "Evicted", "TerminationByKubelet") and first_of({"evicted-for-memory", "disk-full", "pod-storage-full"}).exists)
    confidence: likely
    retry: true
    summary: >-
      The scheduler ended the job{matches(text, "NODE.FAIL|Node failure|killed: node") and ", because a node failed" or
      matches(text, "node shutdown|Shutdown") and ", because its node was shut down" or ""}.
      {matches(text, "Evicted|ByKubelet") and "The log does not say why the pod was evicted." or "The job itself did nothing wrong."}{where_it_was}
    cite: stopped_at
    fixes: *save-on-signal
    examples:
      match:
        - 'slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2025-01-01T00:00:00 DUE TO PREEMPTION ***'
        - 'Job has been preempted'
        - 'Received a spot interruption notice'
        - 'The runner has received a shutdown signal.'
        - 'TERM_PREEMPT: job killed after preemption.'
        - '=>> PBS: job killed: node 1 (n2) requested job die, code 15009'
        - 'Message: Pod was terminated in response to imminent node shutdown.'
        - log: "Reason: Terminated\nMessage: Pod was terminated in response to imminent node shutdown.\n      Exit Code:    137"
          verdict: job.terminated
        - 'Received a preemption notice'
        - 'srun: error: Node failure on n7'
      no_match: ['      Reason:       OOMKilled']

  - id: killed-with-bkill
    cause: job.terminated
    let: {standing: '"told-to-stop"', grace: reported_first(event) and math.huge or 300}
    pattern: 'TERM_(?:FORCE_)?(?:OWNER|ADMIN)\b' # LSF's job report
    when: not hang_explains_stop
    confidence: likely
    summary: '{matches(text, "OWNER") and "The job''s owner" or "An administrator"} ended the job, as with bkill.{where_it_was}'
    cite: stopped_at
    fixes: bhist -l JOBID shows who sent the request, and when.
    examples:
      match: ['TERM_OWNER: job killed by owner.', 'TERM_ADMIN: job killed by root or LSF administrator.']
      no_match: ['TERM_PREEMPT: job killed after preemption.']

  - id: used-too-many-cpus
    cause: job.terminated
    let: {standing: '"told-to-stop"', grace: '300'}
    pattern: 'PBS: job killed: ncpus [\d.]+ exceeded limit' # OpenPBS's mom_mach.c
    confidence: likely
    summary: PBS ended the job, because it used more CPUs than it had asked for.
    fixes:
      - Set OMP_NUM_THREADS and the loader's workers so that all ranks together stay within ncpus, or ask for more.
    examples:
      match: [{log: '=>> PBS: job killed: ncpus 19.2 exceeded limit 8 (sum)', verdict: job.terminated}]
      no_match: ['=>> PBS: job killed: walltime 3650 exceeded limit 3600']

  - id: cancelled
    cause: job.terminated
    let:
      standing: '"told-to-stop"'
      user_id: capture(state, "by ([0-9]+)")
    event: slurm_step
    when: was_cancelled and not hang_explains_stop and (matches(state, "^CANCELLED by") or matches(state, "^CANCELLED") and matches(step, "^[0-9_+]+$"))
    confidence: likely
    certain_when: user_id ~= ""
    summary: The job was cancelled{user_id == "" and "" or " by the user with id " .. user_id}, as with scancel.{where_it_was}
    cite: stopped_at
    fixes:
      - when: user_id ~= ""
        text: If that was not you, id {user_id} tells who it was.
      - Save a checkpoint on SIGTERM, and resume from the latest one.
    examples:
      match: ["JobID|State|Elapsed\n77|CANCELLED by 1000|00:10:00"]
      no_match: ["JobID|State|Elapsed\n77|TIMEOUT|04:00:12\n77.batch|CANCELLED|04:00:13"]

  - id: keyboard-interrupt
    cause: job.terminated
    let: {standing: '"told-to-stop"', obvious: 'true'}
    event: python_error
    pattern:
      # Lightning, and a terminal's echo
      - 'Detected KeyboardInterrupt'
      - '^\^C'
    when: (kind ~= "python_error" or type_name == "KeyboardInterrupt") and not hung and not in_teardown(event)
    confidence: likely
    summary: The job was interrupted {ended_by_timeout and "by timeout " .. timeout_limit or "with Ctrl-C"} (SIGINT){in_site}.
    fixes:
      - when: in_site ~= ""
        text: If you stopped it because it seemed stuck, that is where it was.
    examples:
      match:
        - 'KeyboardInterrupt'
        - '^CTraceback (most recent call last):'
        - 'Detected KeyboardInterrupt, attempting graceful shutdown ...'
      no_match: ["KeyError: 'x'"]

  - id: answer-to-stop-after-hang
    cause: job.terminated
    let: *stopped
    event: python_error
    # A terminal signals the job itself, which may print before the supervisor has noted the time.
    when: >-
      hung and (one_of(type_name, "KeyboardInterrupt", "SignalException") or seen("outside_signal", function(s)
        return not s.from_job and one_of(s.signal, "SIGTERM", "SIGINT", "SIGHUP") and s.seen_at - 1 < seen_at end))
    role: follow-on
    confidence: possible
    summary: The job was told to stop while it hung, and raised {exception}.
    examples:
      match:
        - events: [{kind: hang, seconds: 60}, {kind: python_error, exception: KeyboardInterrupt}]
        - events: [{kind: hang, seconds: 60}, {kind: outside_signal, signal: SIGTERM, seen_at: 100}, {kind: python_error, exception: ValueError, seen_at: 101}]
      no_match:
        - events: [{kind: python_error, exception: ValueError, seen_at: 20}, {kind: hang, seconds: 60}, {kind: outside_signal, signal: SIGTERM, seen_at: 100}]

  - id: stop-signal-in-log
    cause: job.terminated
    let: *stopped
    event: told_to_stop
    when: >-
      (not in_teardown(event) or matches(text, "SignalException") and not seen("exit_status", before(event))) and not hang_explains_stop and
      not slurm_ended_it and not was_cancelled and
      not seen("exit_status", function(s) return s.launcher == "torchrun" and matches(text, "^(Received|Caught|\\*)") and
        not matches(text, "death") and s.signal ~= "SIGTERM" end)
    confidence: likely
    retry_when: signal ~= "SIGINT" and not matches(text, "interrupt|Ctrl-C|operation was canceled")
    summary: The job was told to stop from outside{signal == "" and "" or " (" .. signal .. ")"}.{where_it_was}
    cite: stopped_at
    fixes:
      - when: signal == "SIGHUP"
        text: Its terminal was closed. Start it under tmux or setsid; nohup does not protect torchrun, which handles SIGHUP itself.
      - when: signal ~= "SIGHUP"
        text: If nobody meant that, look for a time limit, a preemption, or a memory watchdog such as earlyoom.
      - *save-on-signal
    examples:
      match: ['Received 1 death signal, shutting down workers']
      no_match:
        - |
          Sending process 12 closing signal SIGTERM
          Received SIGTERM: 15

  - id: stopped-by-launcher
    event: [teardown, told_to_stop]
    # Where nothing else has gone wrong, the signal came from outside. What the rank then raises is its answer to it.
    when: >-
      known(rank) and not went_on(event, 20) and (kind == "told_to_stop" or known(pid)) and (has_recording or slurm_ended_it or
        first_of({"teardown", "exit_status", "crash", "killed", "peer_gone", "collective_timeout", "silent_ranks"}).exists or
        seen("python_error", function(e) return not (e.rank == rank and e.position > position) end) or
        seen("told_to_stop", function(s) return not known(s.rank) end))
    let: *stopped
    role: harmless
    examples:
      match: ["Sending process 12 closing signal SIGTERM\n[rank3]: Received SIGTERM: 15"]
      no_match:
        - 'Killing subprocess 12'
        - {log: '[rank3]: Received SIGTERM: 15', verdict: job.terminated}
        - log: |
            0: WARNING: CUDA error: invalid device ordinal
            0: Received SIGTERM: 15
            0: KeyboardInterrupt
          verdict: job.terminated
          says: SIGTERM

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

  - id: stopped-itself
    cause: unknown
    event: [outside_signal, job]
    when: stopped_itself and matches(signal, stop_signals)
    role: follow-on
    confidence: possible
    summary: The job sent {signal} to its own processes, as a trap with kill 0 does, and no known cause fits.
    cite: telling_lines
    fixes: If a script's trap only cleans up, have it end its children with kill $(jobs -p), so that it keeps its exit code.
    examples:
      match:
        - events: [{kind: outside_signal, signal: SIGTERM, from_job: true}, {kind: job, ended: true, failed: true, signal: SIGTERM}]
      no_match:
        - events: [{kind: job, ended: true, failed: true, signal: SIGTERM}]

  - id: stopped-from-outside
    cause: job.terminated
    let: {standing: '"told-to-stop"', obvious: signal == "SIGINT" and not stopped_at.exists}
    event: [outside_signal, job]
    when: >-
      not stopped_itself and not hang_explains_stop and not slurm_ended_it and not was_cancelled and matches(signal, stop_signals) and (first("job").signal == signal or
        one_of(signal, "SIGTERM", "SIGINT", "SIGHUP") and seconds_before_end < 60)
    confidence: likely
    certain_when: kind ~= "job" or not known(exit_code) # a program can exit with any code
    retry_when: signal ~= "SIGINT"
    summary: >-
      The job was {signal == "SIGINT" and "interrupted (SIGINT, as from Ctrl-C)" or "told to stop (" .. signal .. ")"}{job_succeeded and
      ", and exited with 0" .. (was_at_work and " before its work was done" or "") or ""}.{hung and
      " It had made no clear progress for " .. duration(last("hang").seconds) .. " or more." or ""}{where_it_was}
    cite: stopped_at
    fixes:
      - when: signal == "SIGHUP"
        text: Its terminal was closed. Start long jobs under tmux or nohup.
      - when: on_slurm and matches(signal, "^SIGUSR")
        text: 'If #SBATCH --signal sent it, the job needs a handler for {signal}. Without one, that warning ends it.'
      - when: not one_of(signal, "SIGHUP", "SIGINT")
        text: If nobody meant that, look for a time limit or a preemption, and save a checkpoint on {signal}.
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGTERM}]
        - events: [{kind: outside_signal, signal: SIGTERM, seconds_before_end: 2}, {kind: job, ended: true, exit_code: 1}]
        - events: [{kind: hang, seconds: 60}, {kind: outside_signal, signal: SIGTERM, seconds_before_end: 2}, {kind: job, ended: true, exit_code: 0}]
      no_match:
        - events: [{kind: hang, seconds: 60}, {kind: job, ended: true, failed: true, signal: SIGTERM}]
        - events: [{kind: outside_signal, signal: SIGUSR1, seconds_before_end: 2}, {kind: job, ended: true, exit_code: 1}]

  - id: ended-by-stop-signal
    cause: job.terminated
    let: *stopped
    event: [exit_status, slurm_step]
    when: kind == "slurm_step" and matches(state, "^CANCELLED") or kind == "exit_status" and (matches(signal, stop_signals) or exit_code == 124)
    role: follow-on
    confidence: possible
    retry_when: kind == "exit_status" and signal ~= "SIGINT"
    summary: The job was ended by a signal, and the log does not say who sent it.
    fixes: Look for a time limit or a preemption, or for a failure of another rank, on which a launcher ends the rest.
    examples:
      match: [Process finished with exit code 143]
      no_match: [Process finished with exit code 1]

  - id: timeout-command # coreutils' timeout exits with 124
    cause: job.terminated
    let: {standing: '"told-to-stop"'}
    event: job
    when: ended_by_timeout
    role: symptom
    confidence: likely
    summary: The job ran into the time limit of its command, timeout {timeout_limit}.{where_it_was}
    cite: stopped_at
    fixes: &after-timeout
      - If it was still at work, raise that limit, or resume from a checkpoint in a new job.
      - If it was stuck, run it with a shorter cutriage run --hang-timeout, which shows where.
    examples:
      match:
        - {events: [{kind: job, ended: true, failed: true, exit_code: 124, command: timeout -k 10 4h python a.py}], says: timeout 4h}
      no_match: [{events: [{kind: job, ended: true, failed: true, exit_code: 1, command: timeout 4h python a.py}]}]

  - id: exit-code-of-timeout
    cause: job.terminated
    event: job
    when: exit_code == 124 and not hung
    role: follow-on
    confidence: possible
    summary: The job exited with code 124, which the timeout command gives when its time is up.
    cite: telling_lines
    fixes: [Look for timeout in the job's script., *after-timeout]
    examples:
      match: [{events: [{kind: job, ended: true, failed: true, exit_code: 124, command: ./job.sh}], verdict: job.terminated}]
      no_match: [{events: [{kind: job, ended: true, failed: true, exit_code: 125, command: ./job.sh}]}]

  - id: broken-pipe
    cause: job.terminated
    event: job
    when: signal == "SIGPIPE"
    role: symptom
    confidence: likely
    certain_when: not known(exit_code)
    summary: The job wrote to a pipe whose reader had gone (SIGPIPE).
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGPIPE}]
      no_match:
        - events: [{kind: job, ended: true, exit_code: 13}]

  - id: pod-storage-full
    cause: job.disk-full
    pattern: # kubelet's eviction/helpers.go
      - 'Usage of EmptyDir volume \S+ exceeds the limit'
      - 'Container \S+ exceeded its local ephemeral storage limit'
      - 'Pod ephemeral local storage usage exceeds the total limit'
    let: {grace: '300'}
    confidence: likely
    summary: Kubernetes evicted the pod, because it wrote more to its local storage than its limit allows.
    fixes:
      - Raise {matches(text, "EmptyDir") and "that volume's sizeLimit" or "resources.limits.ephemeral-storage"}.
      - Write checkpoints and caches (HF_HOME, TORCH_HOME, TMPDIR) to a persistent volume.
    examples:
      match:
        - {log: "Reason: Evicted\nMessage: Usage of EmptyDir volume \"x\" exceeds the limit \"1Gi\".", verdict: job.disk-full, says: [sizeLimit]}
        - {log: "Reason: Evicted\nMessage: Container train exceeded its local ephemeral storage limit \"1Gi\".", verdict: job.disk-full}
        - 'Message: Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.'
      no_match: ['      ephemeral-storage:  1Gi']

  - id: disk-full
    cause: job.disk-full
    pattern:
      - '(?i)No space left on device|ENOSPC' # strerror, as are the next three
      - '(?i)Disk quota exceeded'
      - '(?i)errno\W{1,3}(?:28|122)\b'
      - '(?i)设备上没有空间|kein Speicherplatz mehr|Aucun espace disponible|No queda espacio'
      - 'database or disk is full' # SQLite
      - '(?i)not enough (?:free )?(?:disk )?space' # Hugging Face's datasets, Windows
      - 'kind: (?:StorageFull|\w*QuotaExceeded)' # Rust, as in safetensors
      - '(?i)ephemeral[- ]storage.*(?:exceed|low)|low on resource: ephemeral' # kubelet
      - 'PytorchStreamWriter failed writing file' # torch.save, as is the next
      - 'inline_container\.cc:\d+\] \. unexpected pos \d+ vs'
      - 'OSError: \d+ requested and \d+ written' # NumPy
    unless: '(?i)/dev/shm|</torch_|shared memory|shm_|inotify|semget|SemLock'
    when: not has_file(frames, "synchronize\\.py|shared_memory\\.py|multiprocessing/heap") and not (warned and went_on(event, 1))
    confidence: likely
    certain_when: raised and matches(text, "No space left|quota")
    summary: The job could not write{in_site}, because {matches(text, "(?i)quota|122") and "a quota is used up" or "a disk is full"}.
    evidence:
      - when: matches(text, "PytorchStreamWriter|unexpected pos|requested and")
        text: This message means that a write was cut short, and a full disk is the usual reason.
    fixes:
      - Check df -h and df -i, and your quota, for the output folder, $TMPDIR and ~/.cache.
      - Keep fewer checkpoints, and delete the last one if it was cut short.
      - Move caches to a larger disk with TMPDIR, HF_HOME and TORCH_HOME.
    examples:
      match:
        - 'OSError: [Errno 28] No space left on device'
        - 'write failed: ENOSPC'
        - 'OSError: [Errno 122] Disk quota exceeded'
        - 'file write failed: errno = 28'
        - 'OSError: 设备上没有空间'
        - 'OSError: Auf dem Gerät ist kein Speicherplatz mehr verfügbar'
        - 'sqlite3.OperationalError: database or disk is full'
        - 'OSError: Not enough disk space. Needed: 9 GiB'
        - 'IoError(Os { code: 28, kind: StorageFull })'
        - 'The node was low on resource: ephemeral-storage.'
        - 'RuntimeError: [enforce fail at inline_container.cc:588] . PytorchStreamWriter failed writing file data/3: file write failed'
        - 'RuntimeError: [enforce fail at inline_container.cc:424] . unexpected pos 64 vs 0'
        - 'OSError: 4096 requested and 12 written'
        - 'OSError: Aucun espace disponible sur le périphérique'
        - 'OSError: No queda espacio en el dispositivo'
        - 'The use of ephemeral-storage exceeds its request'
      no_match: ['RuntimeError: unable to write to file </torch_1_2_0>: No space left on device (28)']

  - id: hang-report
    cause: job.hang
    pattern:
      # Linux's hung_task.c, faulthandler, pytest-timeout and CircleCI
      - 'task \S+ blocked for more than \d+ seconds'
      - '^Timeout \(\d+:\d\d:\d\d(?:\.\d+)?\)!'
      - '\++ Timeout \++'
      - 'Failed: Timeout >'
      - 'Too long with no output'
      # PyTorch's dataloader.py, and vLLM
      - 'DataLoader timed out after \d'
      - 'Engine iteration timed out'
      # SGLang's and other watchdogs
      - '(?i)watchdog (?:timeout|timed out)'
      - '(?i)no (?:progress|heartbeat) (?:for|in) (?:the last )?\d+'
    unless: 'ProcessGroup|collective|NCCL'
    when: not went_on(event, 3)
    role: symptom
    confidence: likely
    retry: true
    summary: The job stopped making progress{in_site}.
    fixes:
      - While it hangs, see where each process is with cutriage dump PID. cutriage run --hang-timeout does that by itself.
      - Try num_workers=0 in the data loader. A lock that was held at a fork is a common reason.
    examples:
      match:
        - 'INFO: task python:812 blocked for more than 120 seconds.'
        - 'Timeout (0:10:00)!'
        - '+++++++++++ Timeout +++++++++++'
        - 'Failed: Timeout >600.0s'
        - 'Too long with no output (exceeded 10m0s): context deadline exceeded'
        - 'RuntimeError: DataLoader timed out after 60 seconds'
        - 'Engine iteration timed out. This should never happen!'
        - 'Watchdog timeout (self.watchdog_timeout=300)'
        - 'No progress for 600 seconds'
      no_match: ['Timeout is 30 seconds']

  - id: end-not-recorded
    event: job
    when: not ended
    role: harmless
    summary: >-
      {host_use.running and "The job is still running." or stops_at_limit and "" or
       "The job's end was not recorded. It is still running, or it was killed along with cutriage."}
    examples:
      match:
        - events: [{kind: job}]
      no_match:
        - events: [{kind: job, ended: true}]
