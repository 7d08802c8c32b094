# Jobs that stand still. The analyzer compares the ranks, and these events say how they differ.

events:
  # The stack is that of the odd one out, or else of the largest group that is in one place.
  hang: # --hang-timeout fired
    seconds: number
    ended_job: flag
    got_over: flag # with --hang-action report, the job made progress again
    # outside: others wait for ranks or their GPU, and these do not. minority: most are elsewhere.
    # absent: all wait, but some ranks have no snapshot. Empty if none stands out.
    how: text
    others: text
    others_doing: text
    absent: text
    ranks_seen: number
    who: text # "rank 3", "ranks 0-2"
    how_many: number
    doing: text # "waiting in all_reduce"
    wait: text # ranks, gpu, loader, lock, child, sleep, input, output, kernel (Linux's) or stopped
    moving: flag # the snapshots found it in different places
  where_stopped: # as SIGTERM came from outside
    ranks_seen: number
    who: text
    how_many: number
    doing: text
    wait: text
    moving: flag
  odd_collective: # from the injector, the watchdog's lines or the Flight Recorder
    # another: under one number, they entered another collective. order: they wait in another
    # communicator. behind: they never entered it. extra: only they did. silent: nothing is known of them.
    how: text
    who: text
    others: text
    others_site: text
    is_tie: flag
    sequence: number
    operation: text # that of the others
    own_operation: text
    communicator: text
    from_injector: flag
    from_dumps: flag
    doing: text
    wait: text
    moving: flag
  collective_state: # what a rank's watchdog says of one process group
    group: text
    member: number
    enqueued: number
    completed: number

define:
  hung: seen("hang", function(h) return not h.got_over end)
  capital: function(text) return (matches(text, "^r") and "R" or "P") .. capture(text, "^.(.*)") end
  are: function(who) return who .. (matches(who, "^(ranks|processes)") and " are" or " is") end
  duration: |
    function(seconds)
      if seconds >= 120 and seconds % 60 == 0 then return number(seconds / 60) .. " min" end
      return number(seconds) .. " s"
    end
  # For the rules of a job that was told to stop.
  stopped_at: first("where_stopped")
  where_it_was: >-
    not stopped_at.exists and "" or
    (stopped_at.ranks_seen > 1 and " " .. capital(stopped_at.who) .. (stopped_at.how_many > 1 and " were " or " was ") or " It was ") ..
    stopped_at.doing .. stopped_at.at_site .. "."

messages:
  - id: watchdog-state # PyTorch's ProcessGroupNCCL.cpp, up to 2.14
    event: collective_state
    pattern:
      - '\[PG (?:ID \d+ PG GUID )?(?P<group>\w+)(?: ?\([^)]*\))? Rank (?P<member>\d+)\].*enqueued (?:NCCL )?work: (?P<enqueued>-?\d+), last completed (?:NCCL )?work: (?P<completed>-?\d+)'
    examples:
      match:
        - '[PG ID 0 PG GUID 0(default_pg) Rank 1]  failure detected by watchdog at work sequence id: 9 PG status: last enqueued work: 9, last completed work: 8'
        - '[PG 0 Rank 1] Timeout at NCCL work: 9, last enqueued NCCL work: 9, last completed NCCL work: 8.'
      no_match: ['[PG ID 0 PG GUID 0 Rank 1] ProcessGroupNCCL initialization options: size: 4']

shared:
  what-it-waits-for: &what-it-waits-for
    - when: wait == "loader"
      text: See in the tree of stacks where its loader's workers are. num_workers=0 tells whether they are the cause; a lock that was held at a fork is a common one.
    - when: wait == "lock"
      text: Look for the thread that holds the lock, or should have set the event. --format json has the stack of every thread.
    - when: wait == "kernel"
      text: A wait in the Linux kernel is usually for a file server or a device. {on_slurm and "Ask the cluster's administrators to check" or "Check"} the mounts and dmesg on {either(host, "its host")}.
    - when: wait == "stopped"
      text: Something sent it SIGSTOP, or it read from a terminal in the background. kill -CONT lets it go on.
    - when: wait == "output"
      text: It is blocked while writing. Check the reader of its pipe or socket, or the file server.
    - when: wait == "input"
      text: It waits for input that does not come. Give network calls a timeout, and look for a prompt or a breakpoint.
  same-collectives: &same-collectives
    - Make every rank call the same collectives, in the same order and with the same sizes. Look for a branch on the rank or on the data.
    - when: framework == "pytorch" or from_dumps or seen("collective_timeout")
      text: Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks each call.
  odd-rank: &odd-rank {kind: odd_collective, who: rank 2, others: ranks 0-1, sequence: 9, operation: all_reduce, how: behind}

rules:
  - id: collectives-differ
    cause: dist.timeout
    event: odd_collective
    when: one_of(how, "another", "order", "extra")
    role: symptom
    confidence: likely
    certain_when: from_injector and how == "another" and not is_tie
    summary: >-
      {capital(who)} entered {own_operation}{how == "another" and " as collective number " .. number(sequence) .. ", where " .. others .. " entered " .. operation or
       how == "extra" and " number " .. number(sequence) .. ", which " .. others .. " never entered" or
       " of another communicator, while " .. others .. " waited for it in " .. operation .. " number " .. number(sequence)}.
    cite: first("hang")
    evidence:
      - when: others_site ~= ""
        text: The others called it in {others_site}.
      - when: is_tie
        text: As many ranks are on each side, so either may be the one that is wrong.
    fixes: *same-collectives
    examples:
      match:
        - events: [{kind: odd_collective, how: another, who: rank 2, others: ranks 0-1, sequence: 9, operation: all_reduce, own_operation: broadcast}]
      no_match:
        - events: [*odd-rank]

  - id: only-peer-is-silent
    cause: dist.timeout
    event: odd_collective
    when: how == "silent" and is_tie
    role: symptom
    confidence: possible
    retry: true
    summary: '{capital(others)} waited in {operation} number {sequence}, and nothing is known of {who}, which may never have entered it.'
    fixes: Analyze the log and the dump of {who} along with this.
    examples:
      match:
        - events: [{kind: odd_collective, how: silent, is_tie: true, who: rank 1, others: rank 0, sequence: 9, operation: all_reduce}]
      no_match:
        - events: [*odd-rank]

  - id: collective-not-entered
    cause: dist.timeout
    event: odd_collective
    role: symptom
    confidence: likely
    certain_when: from_injector and hung
    retry: true
    summary: >-
      {capital(who)} {how == "silent" and "probably " or ""}never entered {operation} number {sequence}, in which
      {others} waited.{doing == "" and "" or " It was " .. doing .. at_site .. "."}
    cite: first("hang")
    evidence:
      - when: how == "silent"
        text: Nothing is known of the collectives of {who}, and a rank that waits in one says so when it times out.
      - when: others_site ~= ""
        text: The others called it in {others_site}.
      - when: from_dumps and not seen("collective_timeout") and not hung
        text: If the dumps were taken while the job ran well, {who} may only have been a little behind.
    fixes:
      - *what-it-waits-for
      - Look for work that only some ranks do (evaluation, saving, a skipped batch), and for shards of unequal length.
      - when: doing == "" and not hung
        text: Rerun with cutriage run --hang-timeout, set below the timeout of the collectives, to see where {are(who)} instead.
      - when: not hung
        text: If it is only slow, raise the timeout of init_process_group.
    examples:
      match:
        - events: [*odd-rank]
      no_match:
        - events: [{kind: odd_collective, how: extra, who: rank 2, others: ranks 0-1, sequence: 9, operation: all_reduce, own_operation: broadcast}]

  - id: ranks-named-as-late # PyTorch's ProcessGroupGloo.cpp and TraceUtils.h
    cause: dist.timeout
    pattern:
      - 'Ranks? (?P<late>\d+(?:, \d+)*) failed to pass monitoredBarrier'
      - '\[(?P<late>\d+(?:, \d+)*)\] (?:finished collective #\d+, but didn.t join|are the lagging ranks)'
    details: '(?:Ranks? |\[)(?P<rank>\d+)(?:, \d+)*(?: failed to pass|\] finished coll|\] are the lagging)'
    fields: {late: text}
    when: not went_on(event, 20)
    confidence: likely
    retry: true
    summary: '{matches(late, ",") and "Ranks" or "Rank"} {late} never entered the collective in which the others waited.'
    fixes: Look for work that only some ranks do (evaluation, saving, a skipped batch), and for shards of unequal length.
    examples:
      match:
        - 'RuntimeError: [Rank 0]: Ranks 2 failed to pass monitoredBarrier in 5000 ms'
        - "     [2, 3] finished collective #8, but didn't join collective #9 (count from 1)"
        - '[2, 3] are the lagging ranks that caused this timeout.'
      no_match: ['[0, 1] started ALLREDUCE']

  - id: hang-got-over
    event: hang
    when: got_over
    role: harmless
    summary: At one time nothing made progress for {duration(seconds)} or more. The job then carried on.
    examples:
      match:
        - events: [{kind: hang, seconds: 60, got_over: true}]
      no_match:
        - events: [{kind: hang, seconds: 60}]

  - id: hang-in-profiler
    cause: profiler.crash
    event: hang
    when: is_in_profiler(frames) and not moving
    role: symptom
    confidence: likely
    summary: Nothing made progress for {duration(seconds)}, and {are(who)} stuck inside {either(profiler_frame(frames).tool, "the profiler")}.
    fixes:
      - Run without the profiler.
      - Profile fewer steps.
    examples:
      match:
        - events: [{kind: hang, seconds: 60, who: process 7, stack: ['@libcuinj64.so.8.0']}]
      no_match:
        - events: [{kind: hang, seconds: 60, who: process 7, stack: ['@libcuda.so.1']}]
        - events: [{kind: hang, seconds: 60, who: process 7, stack: [read@libc.so.6, NSYS_OSRT_read_0@libToolsInjection64.so, main@app]}]

  - id: hang-below-profiler
    cause: profiler.crash
    event: hang
    when: waits_in_profiler(frames) and not profiler_frame(frames).python and not moving
    role: symptom
    confidence: possible
    summary: Nothing made progress for {duration(seconds)}, and {are(who)} stuck in a call that {profiler_frame(frames).tool} made to the driver.
    fixes:
      - Run without the profiler. If it still hangs, a kernel never ends, and the profiler only waited for it.
      - when: profiler == "ncu"
        text: ncu runs one kernel at a time, so kernels that wait for each other, as NCCL's do, never end. Leave them out with --kernel-name.
    examples:
      match:
        - events: [{kind: hang, seconds: 60, who: process 7, stack: ['@libcuda.so.1', cuptiActivityFlushAll@libcupti.so.12, main@app]}]
      no_match:
        - events: [{kind: hang, seconds: 60, who: process 7, stack: ['@libcuda.so.1', main@app]}]

  - id: hang
    cause: job.hang
    event: hang
    role: symptom
    confidence: likely
    retry: true
    summary: >-
      Nothing made progress for {duration(seconds)}.
      {who == "" and "" or (ranks_seen == 1 and how == "" and not known(rank) and "The job is" or
        how == "" and how_many == ranks_seen and how_many > 1 and "All " .. number(how_many) .. " ranks are" or capital(are(who))) ..
        " " .. doing .. at_site .. (others == "" and "" or ", while " .. are(others) .. " " .. others_doing) ..
        (absent == "" and "" or ". There is no snapshot of " .. absent) .. "."}
    evidence:
      - when: moving
        text: The snapshots found it in different places, so it is probably in a loop that waits for something.
      - when: ended_job
        text: cutriage ended the job, as --hang-timeout asked.
    fixes:
      - when: how == "absent"
        text: A rank with no snapshot had ended or was stopped, or runs on a node that does not share this run folder. Read its log.
      - when: how == "outside"
        text: The others only wait for {who}. Find out what holds it up at that line.
      - *what-it-waits-for
      - when: wait == "gpu"
        text: A kernel may never end, or be a collective that waits. CUDA_LAUNCH_BLOCKING=1 shows which{on_slurm and ". The cluster's administrators can look in dmesg for" or ", and dmesg shows"} any Xid error.
      - when: how == "" and ranks_seen > 1 and one_of(wait, "ranks", "gpu")
        text: No rank stands out, so suspect the network. Rerun with NCCL_DEBUG=INFO. At a timeout, PyTorch's Flight Recorder writes each rank's collectives to ~/.cache/torch/comm_lib_trace_rank_N.
      - If the job was only slow{wait == "gpu" and ", or one kernel runs that long" or ""}, raise --hang-timeout.
    examples:
      match:
        - events: [{kind: hang, seconds: 60, who: rank 2, how: outside, doing: asleep, others: ranks 0-1, others_doing: waiting in barrier, ranks_seen: 3}]
        - events: [{kind: hang, seconds: 600}]
      no_match:
        - events: [{kind: hang, seconds: 60, got_over: true}]
