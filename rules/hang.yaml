# Jobs that stand still. The analyzer compares the ranks, and these events say how they differ.

events:
  # The stack is that of the odd one out, or else of the largest group that is in one place.
  hang: # --hang-timeout fired
    seconds: number
    ended_job: flag
    got_over: flag # with --hang-action report, the job made progress again
    # outside: others wait for ranks or their GPU, and these do not. minority: most are elsewhere.
    # differ: all wait, in different collectives. absent: all wait, but some ranks have no snapshot.
    # Empty if none stands out.
    how: text
    also: text # more ranks that are outside, in other places
    is_tie: flag
    on_gloo: flag
    blocker: text # gil: a thread keeps the GIL. fork: a forked child waits for a lock, and has no other thread.
    blocker_id: number
    blocker_site: text
    others: text
    others_doing: text
    absent: text
    ranks_seen: number
    who: text # "rank 3", "ranks 0-2"
    how_many: number
    doing: text # "waiting in all_reduce"
    wait: text # ranks, gpu, loader, lock, child, sleep, input, output, kernel (Linux's), stopped or gil
    moving: flag # the snapshots found it in different places
    # The exception that ended a thread, for which the job may be waiting.
    dead_thread: >-
      value = last("python_error", function(e) return wait == "lock" and blocker == "" and e.traced and not e.handled and
        matches(e.outermost_file, [[/threading\.py$]]) and same_process(e, event) end)
  hang_doubt: # why the supervisor did not end the job
    reason: text
  where_stopped: # as SIGTERM came from outside
    ranks_seen: number
    who: text
    how_many: number
    doing: text
    wait: text
    moving: flag
  odd_collective: # the roots of the graph of waits; from the injector, the watchdog's lines and the Flight Recorder
    # What the odd ranks did: see OddRank in analyzer/verdict/hangs, or `several` if that differs.
    # Where no rank is odd, the suspects have all entered an operation (stalled), wait for each other
    # (circle), or left no dump (unheard).
    how: text
    who: text
    how_many: number
    others: text # that wait for them in the operation
    others_site: text
    waiting: number # how many ranks wait for them, also through other ranks
    suspects: text
    is_tie: flag
    sequence: number
    operation: text # that of the others
    own_operation: text
    communicator: text
    group: text # its name for people; empty for the default group
    label: text = operation .. " number " .. number(sequence) # with the group
    on_gpu: flag # an odd rank had queued work that its GPU did not finish
    from_injector: flag
    from_dumps: flag
    doing: text
    wait: text
    moving: flag
    blocker: text
    blocker_id: number
    blocker_site: text
  flight_dumps: # some were read. The texts name ranks.
    whole: number
    missing: text
    cut: text
    outdated: text
    overrun: text # their first unfinished operations were overwritten
    job_moved: flag # between one dump and another
    looks_healthy: flag
    in_progress: text # an operation that `who` had all entered
    who: text
  flight_dump_written:
    path: text
  gil_unavailable: {}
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
  dump_prefix: >-
    either(capture(last("flight_dump_written").path, [[^(.*\D)\d+$]]), job_variable("TORCH_FR_DUMP_TEMP_FILE"),
      job_variable("TORCH_NCCL_DEBUG_INFO_TEMP_FILE"), "~/.cache/torch/comm_lib_trace_rank_")
  # Empty once dumps have been read.
  dump_advice: >-
    seen("flight_dumps") and "" or
    "PyTorch's Flight Recorder " .. (seen("flight_dump_written") and "has saved" or "by default saves") ..
    " each rank's collectives at a timeout. Analyze " .. dump_prefix .. "* from every node along with this."
  blocker_text: |
    function(event)
      local site = event.blocker_site == "" and "" or ", in " .. event.blocker_site
      return event.blocker == "gil" and " Thread " .. number(event.blocker_id) .. " keeps the GIL" .. site .. "." or
        event.blocker == "fork" and " The forked worker " .. number(event.blocker_id) .. " waits for a lock" .. site ..
          ", which was probably held across the fork." or ""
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
  - id: flight-dump-written # PyTorch's FlightRecorder.cpp, ProcessGroupNCCL.cpp and FlightRecorderHook.cpp
    event: flight_dump_written
    pattern:
      - 'Finished writing Flight Recorder debug info to (?P<path>\S+)'
      - 'Flight Recorder trace successfully dumped|FlightRecorderHook: dumping trace on collective failure'
    examples:
      match:
        - 'Finished writing Flight Recorder debug info to /scratch/trace_3'
        - '[PG ID 0 PG GUID 0 Rank 1] Flight Recorder trace successfully dumped.'
        - 'FlightRecorderHook: dumping trace on collective failure'
  - id: gil-unavailable # PyTorch's ProcessGroupNCCL.cpp, up to 2.14
    event: gil_unavailable
    pattern: 'Could not acquire GIL within \d+ ms on exit'
    examples: {match: ['Could not acquire GIL within 300 ms on exit, possible GIL induced hang']}

shared:
  what-it-waits-for: &what-it-waits-for
    - when: blocker == "gil"
      text: No other Python thread can run until that call returns. Make it release the GIL, or move it to a process of its own.
    - when: blocker == "fork"
      text: >-
        A fork copies a held lock, but not the thread that would release it. Start workers with multiprocessing_context="spawn",
        or before any thread, or make a new lock in the child with os.register_at_fork.
    - when: wait == "loader" and blocker == ""
      text: See in the tree of stacks where its loader's workers are. num_workers=0 tells whether they are the cause; a lock that was held at a fork is a common one.
    - when: wait == "lock" and blocker == ""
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
    - when: kind == "hang" and matches(doing .. others_doing, "DDP") or kind ~= "hang" and how == "extra"
      text: If some ranks have more batches than others, give all as many with DistributedSampler, or put the loop inside DDP's model.join().
    - when: framework == "pytorch" or seen("flight_dumps") or seen("collective_timeout")
      text: Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks each call.
  of-the-graph: &of-the-graph
    - when: suspects ~= "" and (who ~= "" or how == "stalled" and suspects ~= others)
      text: The evidence does not tell whether {suspects} stopped{who == "" and "" or " too"}.
    - when: seen("gil_unavailable")
      text: A thread kept the GIL{known(first("gil_unavailable").rank) and " in rank " .. number(first("gil_unavailable").rank) or ""}, as PyTorch's watchdog found.
    - when: from_dumps and not seen("collective_timeout") and not hung
      text: This holds if the dumps were written at a timeout. In a job that runs well, ranks also wait for a moment.
  timing-fix: &timing-fix Rerun with TORCH_NCCL_ENABLE_TIMING=1. Up to PyTorch 2.14, the dumps then show whose GPU reached the operation.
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
      {capital(who)} entered {own_operation}{how == "another" and " as collective number " .. number(sequence) .. (group == "" and "" or " of " .. group) .. ", where " .. others .. " entered " .. operation or
       how == "extra" and " number " .. number(sequence) .. ", which " .. others .. " never entered" or
       " of another communicator, while " .. others .. " waited for it in " .. label}.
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

  # A rank that others wait for may only be slow, until a collective times out.
  - id: hang-in-doubt
    cause: job.hang
    event: [hang, odd_collective]
    when: hung and not last("hang").ended_job and seen("hang_doubt") and (kind == "hang" or not seen("collective_timeout"))
    role: symptom
    confidence: possible
    summary: >-
      The job may be hung: it made no clear progress for {duration(last("hang").seconds)}.
      cutriage did not end it, since {last("hang_doubt").reason}.
    fixes:
      - If that is not the job's real work, the job is hung where the stacks show, and must be ended by hand.
      - If it is, have it print its step, or raise --hang-timeout.
    examples:
      match:
        - events: [&doubt {kind: hang_doubt, reason: a number in the output keeps rising}, {kind: hang, seconds: 60}]
        - events: [*doubt, {kind: odd_collective, how: behind, who: rank 2}, {kind: hang, seconds: 60}]
          verdict: job.hang
      no_match:
        - events: [{kind: hang, seconds: 60}]
        - events: [*doubt, {kind: hang, seconds: 60, got_over: true}]

  - id: only-peer-is-silent
    cause: dist.timeout
    event: odd_collective
    when: how == "silent" and is_tie and waiting <= how_many and doing == ""
    role: symptom
    confidence: possible
    retry: true
    summary: '{capital(others)} waited in {label}, and nothing is known of {who}, which may never have entered it.'
    fixes:
      - Analyze the log and the dump of {who} along with this.
      - {when: 'dump_advice ~= ""', text: '{dump_advice}'}
    examples:
      match:
        - events: [{kind: odd_collective, how: silent, is_tie: true, waiting: 1, how_many: 1, who: rank 1, others: rank 0, sequence: 9, operation: all_reduce}]
      no_match:
        - events: [*odd-rank]

  - id: waits-lead-to-no-rank
    cause: dist.timeout
    event: odd_collective
    when: one_of(how, "stalled", "circle", "unheard") and (hung or seen("collective_timeout"))
    role: symptom
    confidence: likely
    retry: true
    summary: &undecided >-
      {how == "stalled" and capital(others) .. " all entered " .. label .. ", and it never finished. The dumps do not tell which of them stopped" or
       how == "circle" and "The ranks wait for each other in a circle. The dumps do not tell which of " .. suspects .. " stopped, if any did" or
       "The ranks wait for " .. suspects .. ", which left no usable dump. That is too many to tell which of them stopped"}.
    cite: first("hang")
    evidence: *of-the-graph
    fixes: &undecided-fixes
      - when: how == "stalled"
        text: A GPU or the network between them may have failed. {look_as_root} for an Xid in dmesg on their hosts, and for NCCL WARN in their logs.
      - {when: 'how == "stalled"', text: *timing-fix}
      - when: how == "circle"
        text: Check that every send meets a receive, in the same order on both ranks.
      - when: how == "unheard"
        text: Analyze the logs of all ranks, and the dumps from every node, together.
      - when: not hung
        text: Rerun with cutriage run --hang-timeout, set below the timeout of the collectives, to see where each rank is.
    examples:
      match:
        - events: [&stall {kind: odd_collective, how: stalled, others: ranks 0-1, suspects: ranks 0-1, sequence: 9, operation: all_reduce}, {kind: collective_timeout}]
      no_match:
        - events: [*stall]

  - id: waits-in-dumps-alone
    cause: dist.timeout
    event: odd_collective
    when: one_of(how, "stalled", "circle", "unheard")
    role: symptom
    confidence: possible
    retry: true
    summary: *undecided
    evidence: *of-the-graph
    fixes: *undecided-fixes
    examples:
      match:
        - events: [*stall]
      no_match:
        - events: [*odd-rank]

  - id: ranks-stopped
    cause: dist.timeout
    event: odd_collective
    when: not one_of(how, "behind", "silent")
    role: symptom
    confidence: likely
    retry: true
    summary: >-
      {capital(who)} {how == "unfinished" and "never finished " .. label .. ", although the other ranks in it did" or
       how == "unstarted" and "queued " .. label .. ", but " .. (how_many > 1 and "their GPUs" or "its GPU") .. " never started it" or
       how == "left" and "probably stopped at " .. label .. ", which is asynchronous: other ranks went on" or
       how == "short" and "probably stopped, after queueing " .. label or
       how == "late" and "went on only after the others had timed out in " .. label or "stopped"}.{waiting > 0 and
       " " .. number(waiting) .. (waiting == 1 and " rank waits for " or " ranks wait for ") .. (how_many > 1 and "them." or "it.") or ""}{blocker_text(event)}
    cite: first("hang")
    evidence:
      - when: how == "short"
        text: Ranks that are blocked at the same place, or earlier, queued more. A synchronization that only {who} makes would look the same.
      - *of-the-graph
    fixes:
      - *what-it-waits-for
      - when: on_gpu
        text: A GPU error or a kernel that never ends does this. Read how {who} ended. {look_as_root} for an Xid in dmesg on {how_many > 1 and "their hosts" or "its host"}.
      - when: how == "late"
        text: Look for slow work that only {who} did (evaluation, saving, compiling), or raise the timeout of init_process_group.
      - when: not on_gpu and how ~= "late"
        text: Read how {who} ended, and look for work that only some ranks do.
      - when: not hung
        text: Rerun with cutriage run --hang-timeout, set below the timeout of the collectives, to see where {are(who)}.
    examples:
      match:
        - events: [{kind: odd_collective, how: unfinished, who: rank 2, how_many: 1, waiting: 3, on_gpu: true, sequence: 9, operation: all_reduce}]
      no_match:
        - events: [*odd-rank]

  - id: collective-not-entered
    cause: dist.timeout
    event: odd_collective
    let:
      # Its program had no more such collectives, so the next run will end in the same way.
      is_done: >-
        matches(doing, "^waiting in (destroy_process_group|ncclComm(Destroy|Finalize))") or
        seen("process", function(p) return p.pid == pid and p.rank == rank and p.exit_code == 0 end)
    role: symptom
    confidence: likely
    certain_when: from_injector and hung
    retry_when: not is_done
    summary: >-
      {capital(who)} {how == "silent" and "probably " or ""}never {sequence == 0 and "answered" or "entered"} {label}, in which
      {others} waited.{doing == "" and "" or (how_many > 1 and " Rank " .. number(rank) or " It") .. " was " .. doing .. at_site .. "."}{blocker_text(event)}
    cite: first("hang")
    evidence:
      - when: is_done
        text: Rank {rank} had come to the end of its program, so it makes fewer collective calls than the others.
      - when: how == "silent"
        text: >-
          Nothing is known of the collectives of {who}, and a rank that waits in one says so when it times out.{how_many > 1 and
          " If a dump or a log was lost, one of them may only have waited for another." or
          " If its dump or its log was lost, it may only have waited for another rank."}
      - when: others_site ~= ""
        text: The others called it in {others_site}.
      - *of-the-graph
    fixes:
      - *what-it-waits-for
      - Look for work that only some ranks do (evaluation, saving, a skipped batch), and for shards of unequal length.
      - when: how == "silent" and dump_advice ~= ""
        text: '{dump_advice}'
      - when: doing == "" and not hung and not is_done
        text: Rerun with cutriage run --hang-timeout, set below the timeout of the collectives, to see where {are(who)} instead.
      - when: not hung and not is_done
        text: If {how_many > 1 and "they are" or "it is"} only slow, raise the timeout of init_process_group.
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

  - id: state-of-the-dumps
    event: flight_dumps
    when: looks_healthy or missing ~= "" or cut ~= "" or outdated ~= "" or overrun ~= ""
    role: harmless
    summary: >-
      {job_moved and looks_healthy and "The Flight Recorder dumps are of a job that was running: it finished collectives between one dump and another." or
       looks_healthy and in_progress ~= "" and "In the Flight Recorder dumps, " .. who .. " had all entered " .. in_progress ..
         ", as in a job that runs well. If the job was stuck, analyze its log along with them." or
       looks_healthy and "The Flight Recorder dumps show no rank that holds up the others." or
       "The Flight Recorder's dumps are not complete."}{missing == "" and "" or " There is none for " .. missing .. "."}{cut == "" and "" or
       " Writing was cut short for " .. cut .. "."}{(outdated == "" or job_moved and looks_healthy) and "" or
       " What is there for " .. outdated .. " is from an earlier moment or job, and was left out."}{overrun == "" and "" or
       " The oldest unfinished operations of " .. overrun .. " were overwritten; raise TORCH_FR_BUFFER_SIZE."}
    examples:
      match:
        - events: [{kind: flight_dumps, whole: 3, cut: rank 2}]
      no_match:
        - events: [{kind: flight_dumps, whole: 4}]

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

  - id: stacks-in-different-collectives
    cause: dist.timeout
    event: hang
    when: how == "differ"
    role: symptom
    confidence: likely
    summary: >-
      The ranks called different collectives. {capital(are(who))} {doing}{at_site}, while {are(others)} {others_doing}.
    evidence:
      - when: is_tie
        text: As many ranks are on each side, so either may be the one that is wrong.
      - when: ended_job
        text: cutriage ended the job, as --hang-timeout asked.
    fixes: *same-collectives
    examples:
      match:
        - events: [{kind: hang, seconds: 60, how: differ, who: rank 0, doing: waiting in all_reduce, others: rank 1, others_doing: waiting in barrier}]
      no_match:
        - events: [{kind: hang, seconds: 60, how: outside}]

  - id: hang
    cause: job.hang
    event: hang
    role: symptom
    confidence: likely
    retry_when: not (dead_thread.exists and dead_thread.ordinary)
    summary: >-
      Nothing made progress for {duration(seconds)}.
      {who == "" and "" or (ranks_seen == 1 and how == "" and not known(rank) and "The job is" or
        how == "" and how_many == ranks_seen and how_many > 1 and "All " .. number(how_many) .. " ranks are" or capital(are(who))) ..
        " " .. doing .. at_site .. (others == "" and "" or ", while " .. are(others) .. " " .. others_doing) ..
        (absent == "" and "" or ". There is no snapshot of " .. absent) .. "."}{blocker_text(event)}{dead_thread.exists and
        " It may be waiting for the thread that " .. dead_thread.exception .. " had ended" .. dead_thread.at_site .. "." or ""}
    evidence:
      - when: also ~= ""
        text: '{capital(are(also))} not waiting for the others either.'
      - when: moving
        text: The snapshots found it in different places, so it is probably in a loop that waits for something.
      - when: ended_job
        text: cutriage ended the job, as --hang-timeout asked.
    fixes:
      - when: how == "absent"
        text: A rank with no snapshot had ended or was stopped, or runs on a node that does not share this run folder. Read its log.
      - when: how == "outside"
        text: >-
          The others only wait for {who}{also == "" and "" or " and " .. also}. Find out what holds
          {also ~= "" and "each up at its" or how_many == 1 and "it up at that" or "them up at that"} line.
      - when: dead_thread.exists
        text: Fix that {dead_thread.exception} first. Give waits for a thread a timeout, or pass its errors to the thread that waits.
      - *what-it-waits-for
      - when: wait == "gpu"
        text: A kernel may never end, or be a collective that waits. CUDA_LAUNCH_BLOCKING=1 shows which{on_slurm and ". The cluster's administrators can look in dmesg for" or ", and dmesg shows"} any Xid error.
      - when: how == "" and ranks_seen > 1 and one_of(wait, "ranks", "gpu")
        text: >-
          No rank stands out. {on_gloo and "Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks that the ranks' calls and sizes agree. If they do, suspect the network, and GLOO_SOCKET_IFNAME." or
          "Suspect the network, and rerun with NCCL_DEBUG=INFO. " .. dump_advice}
      - If the job was only slow{wait == "gpu" and ", or one kernel runs that long" or ""}, raise --hang-timeout.
    examples:
      match:
        - events: [{kind: hang, seconds: 60, who: rank 2, how: outside, doing: asleep, others: ranks 0-1, others_doing: waiting in barrier, ranks_seen: 3}]
        - events: [{kind: hang, seconds: 600}]
      no_match:
        - events: [{kind: hang, seconds: 60, got_over: true}]
