causes:
  host-oom.killed: The kernel, a cgroup or a scheduler killed the job for its use of host memory.
  host-oom.alloc-failed: The system refused a request for host memory.

events:
  host_refusal:
    call: text
    requested: bytes
    limit: bytes # on address space
  killed: {} # a shell's word for SIGKILL

define:
  refusal_before: |
    function(event)
      return last("host_refusal", function(r)
        return r.seconds_before_end < 5 and (r.pid == event.pid or not known(event.pid))
      end)
    end

messages:
  - id: shell-killed
    event: killed
    pattern: '^Killed\s*$'

shared:
  use-less-host-memory: &use-less-host-memory
    - >-
      Avoid copies of large arrays: torch.from_numpy shares memory where torch.tensor copies it, and a
      narrower dtype (int32, float32) halves it.
    - Keep large data sparse or memory-mapped, and make it dense one batch at a time.
  after-refusal: &after-refusal
    - when: known(refusal.limit)
      text: >-
        Raise or remove the limit on address space, ulimit -v, which is {size(refusal.limit)}. CUDA alone
        reserves far more address space than it uses.
    - when: refusal.requested >= 2^40
      text: Check how the size is computed. {size(refusal.requested)} is likelier a bug than a need.
    - Hold less at a time{either(in_site, refusal.in_site)}, or ask for a machine or a job with more memory.

rules:
  - id: uncaught-bad-alloc
    cause: host-oom.alloc-failed
    event: crash
    when: uncaught and exception == "std::bad_alloc"
    let: {refusal: refusal_before(event)}
    confidence: certain
    summary: >-
      Host memory ran out{in_site}: {refusal.exists and "a request for " .. size(refusal.requested) .. " ended in" or "it threw"}
      an uncaught std::bad_alloc.
    cite: refusal
    fixes: *after-refusal
    examples:
      match:
        - events:
            - {kind: host_refusal, requested: 2GiB, limit: 1GiB, seconds_before_end: 0}
            - {kind: crash, signal: SIGABRT, exception: 'std::bad_alloc', stack: [abort, __cxa_throw, grow@app]}
      no_match:
        - events: [{kind: crash, signal: SIGABRT, exception: 'std::range_error', stack: [abort, __cxa_throw]}]

  - id: crash-after-refusal
    cause: host-oom.alloc-failed
    event: crash
    when: >-
      blames_code and refusal.tid == tid and refusal.seconds_before_end < 1 and
      (signal == "SIGABRT" or signal == "SIGSEGV" and (address < 64 * KiB or address >= 2^63))
    let: {refusal: refusal_before(event)}
    confidence: likely
    summary: The process crashed ({what}){in_site} just after {refusal.call} refused it {size(refusal.requested)}.
    cite: refusal
    fixes: *after-refusal
    examples:
      match:
        - events:
            - {kind: host_refusal, tid: 5, call: malloc, requested: 2GiB, seconds_before_end: 0.001}
            - {kind: crash, tid: 5, signal: SIGSEGV, address: 0}
      no_match:
        - events:
            - {kind: host_refusal, tid: 5, call: mmap, requested: 2GiB, seconds_before_end: 900}
            - {kind: crash, tid: 5, signal: SIGSEGV, address: 0}

  - id: python-memory-error
    cause: host-oom.alloc-failed
    event: python_error
    when: matches(exception, "(^|[._]Array)MemoryError$")
    let: {refusal: refusal_before(event)}
    confidence: certain
    summary: Host memory ran out{in_site}{colon(message)}
    cite: refusal
    fixes: [*after-refusal, *use-less-host-memory]
    examples:
      match:
        - |
          File "load.py", line 3, in read
          MemoryError
      no_match:
        - |
          File "load.py", line 3, in read
          torch.OutOfMemoryError: CUDA error: out of memory

  - id: exit-after-refusal
    cause: host-oom.alloc-failed
    event: host_refusal
    when: >-
      seconds_before_end < 2 and not process_succeeded and event == refusal_before(event) and
      not seen("crash", function(c) return c.pid == pid end)
    let: {refusal: event}
    role: symptom
    confidence: possible
    summary: The job failed just after {call} refused it {requested}{in_site}.
    fixes: *after-refusal
    examples:
      match:
        - events: [{kind: host_refusal, call: malloc, requested: 8TiB, seconds_before_end: 0.1}]
      no_match:
        - events: [{kind: host_refusal, call: mmap, requested: 8TiB, seconds_before_end: 600}]

  - id: bare-kill
    cause: host-oom.killed
    event: [killed, job]
    when: kind == "killed" or signal == "SIGKILL" or exit_code == 137
    role: symptom
    confidence: likely
    summary: The job was killed with SIGKILL, most likely by the kernel for using too much host memory.
    evidence: Somebody's kill -9, or a scheduler's, looks the same.
    fixes:
      - >-
        Make sure: dmesg -T | grep -i 'killed process' names the victims of the OOM killer. In a
        container, see oom_kill in /sys/fs/cgroup/memory.events.
      - *use-less-host-memory
      - Use fewer loader workers, or ask for more memory.
    examples:
      match:
        - Killed
        - events: [{kind: job, ended: true, signal: SIGKILL}]
      no_match: ['Killed 3 stale workers']
