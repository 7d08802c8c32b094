# The host memory of a recorded job, and what grows in it. See docs/reference/host-memory.md.

shared:
  # The shape of a history: a holder's since it first held any, and the job's last two thirds.
  growth: &growth
    seconds: number
    growth: bytes
    lowest: bytes
    highest: bytes
    usual: bytes
    trend: number # from -1, always falling, to 1, always rising
    early_growth: bytes # over the first half
    late_growth: bytes
    largest_step: bytes
    rate: number = growth / seconds
    steady: >-
      flag = growth > 0 and trend > 0.75 and late_growth > 0.4 * early_growth and
        early_growth > 0.1 * late_growth and largest_step < 0.3 * growth
  limit: &limit # the limit with the least headroom
    limit: bytes
    limit_kind: text # machine, cgroup v1, cgroup v2, ulimit -v or ulimit -d
    used: bytes # by all processes under the limit
    headroom: bytes
    limit_name: >-
      text = limit_kind == "machine" and "the machine's " .. size(limit) or
        matches(limit_kind, "^cgroup") and "the cgroup's limit of " .. size(limit) or
        known(limit) and "the limit of " .. size(limit) .. " (" .. limit_kind .. ")" or "the limit"

events:
  host_use: # of the whole job, where it was highest in the last seconds
    - *growth
    - *limit
    - finished: flag # the supervisor saw the job end
      running: flag
      cut_off: flag # the supervisor was killed, and as far as it knew not by itself
      held: bytes
      peak: bytes
      process_count: number
      shared: bytes # in /dev/shm
      shared_growth: bytes # since the job started
      shared_capacity: bytes
      seconds_to_limit: number # from the last sample, at the pace of the last seconds
      last_headroom: bytes
      was_closer_before: flag # to the limit, before the last seconds
      was_due_at_limit: flag # the last two samples lost as much headroom as was left
      bytes_to_fill: bytes # of large blocks that were allocated about the time of the last sample
      was_spiking: flag = (was_due_at_limit or bytes_to_fill > last_headroom) and not was_closer_before
      # Memory that rises and falls with each step is always about to reach the limit.
      was_hitting_limit: >-
        flag = was_spiking or seconds_to_limit < 2 and (last_headroom < 0.01 * limit or last_headroom < 0.1 * limit and not was_closer_before)
      kills_group: flag # memory.oom.group
      cgroup_counts_kills: flag
      machine_counts_kills: flag
      cgroup_kill_ago: number # seconds before the end, if it counted any OOM kill
      machine_kill_ago: number
      is_tight: flag = headroom < 0.1 * limit and headroom < 8 * GiB and not matches(limit_kind, "^ulimit")
  oom_victim: # a process that ended just as Linux counted or logged an OOM kill
    - *limit
    - program: text
      held: bytes
      by_sigkill: flag
      counted_by_cgroup: flag # otherwise only by the machine
      named_by_log: flag
      log_names_another: flag
      cut_short: flag # its recording has no exit and no crash
      ended_by_itself: flag
      was_killed: >-
        flag = by_sigkill or pid == first("job").pid and first("job").signal == "SIGKILL" or
          seen("last_seen", function(s) return s.pid == pid and s.at_kill end)
      is_credible: >-
        flag = named_by_log or not log_names_another and not ended_by_itself and
          (was_killed or (cut_short or held > 0.1 * limit) and not (pid == first("job").pid and first("job").ended))
  host_holder: # a place in one process's code
    - *growth
    - held: bytes
      blocks: number
      process_late_growth: bytes # of all its holders, over the same time as late_growth
      is_import: flag = is_importing(frames)
      # A few large arrays, or a fast fill, are a spike.
      creeps: flag = not is_import and steady and blocks >= 16 and growth >= 4 * MiB and seconds >= (rate < 256 * MiB and 2 or 30)
      # A kept graph grows at each layer.
      leaks: >-
        flag = creeps and
          sum("host_holder", "late_growth", function(h) return h.pid == pid and h.creeps end) >= 0.25 * process_late_growth
      # Holders at the same source line are added up, across processes and callers.
      alike: value = function(h) return h.in_site == in_site and h.leaks end
      line_pace: text = pace(sum("host_holder", "rate", alike), seconds)
      line_held: bytes = sum("host_holder", "held", alike)
  last_allocation: # of a process that was cut short
    is_filling: flag # a large block, not all touched yet

define:
  host_use: first("host_use")
  # Of the processes that ended at the last kill, the likeliest victim of the OOM killer.
  oom_victim: |
    (function()
      local latest = last("oom_victim", function(v) return v.is_credible end)
      local function best(test)
        return largest("oom_victim", "held", function(v)
          return v.is_credible and v.seconds_before_end < latest.seconds_before_end + 10 and test(v) end)
      end
      local named, killed = best(function(v) return v.named_by_log end), best(function(v) return v.was_killed end)
      return named.exists and named or killed.exists and killed or best(function() return true end)
    end)()
  # The recording stops at the limit, as it does when an OOM kill takes the supervisor too.
  stops_at_limit: >-
    host_use.cut_off and not matches(host_use.limit_kind, "^ulimit") and
      (host_use.is_tight or host_use.kills_group and (host_use.seconds_to_limit < 0.25 or host_use.was_spiking) or
       host_use.cgroup_kill_ago < 2)
  runs_elsewhere: matches(job_command, [[(^|[/\s])(srun|ssh|mpirun|mpiexec|horovodrun|deepspeed|docker|podman|kubectl|ray)\s]])
  # Linux counts its OOM kills, and has counted none that could be this job's.
  kernel_killed_nobody: >-
    host_use.finished and not oom_victim.exists and
      (host_use.machine_counts_kills and not (host_use.machine_kill_ago < 120) or
       not host_use.machine_counts_kills and host_use.cgroup_counts_kills and not (host_use.cgroup_kill_ago < 120))
  # Whether the event is a SIGKILL on this machine, and so not the OOM killer's.
  not_by_the_kernel: |
    function(event)
      return kernel_killed_nobody and (event.kind == "job" and not known(event.exit_code) or not runs_elsewhere)
    end
  # What shows that host memory ran out, if anything does.
  host_ran_out: |
    (function()
      if job_succeeded then return first("oom_victim", function() return false end) end
      if oom_victim.exists then return oom_victim end
      if stops_at_limit then return host_use end
      return first_of({"host_refusal", "host_memory_error", "oom_kill", "killed", "job"}, function(other)
        if other.kind == "host_refusal" then return other.seconds_before_end < 5 and not other.process_succeeded end
        if other.kind == "job" or other.kind == "killed" then
          return (other.kind == "killed" or other.signal == "SIGKILL") and (host_use.is_tight or not not_by_the_kernel(other))
        end
        return true
      end)
    end)()
  host_leak: largest("host_holder", "growth", function(h) return h.leaks end)
  leaked: sum("host_holder", "growth", function(h) return h.leaks end)
  # One request that is larger than all that has leaked would have failed sooner or later anyway.
  leak_is_to_blame: >-
    host_leak.exists and host_ran_out.exists and
      not (last("host_refusal").requested > leaked) and not (leaked < 0.02 * host_use.held)
  # The best stack for the moment at which a process was killed, in a list for `cite`.
  at_the_kill: |
    function(pid)
      local function own(other) return other.pid == pid end
      local snapshot, allocation = last("last_seen", own), last("last_allocation", own)
      local is_filling = allocation.is_filling
      -- Linux takes a victim's memory away after two seconds, Python frames and all.
      local is_whole = snapshot.python_site ~= no_frame or allocation.python_site == no_frame
      if is_whole and (snapshot.at_kill or snapshot.position > allocation.position and
          (not is_filling or snapshot.python_site ~= no_frame)) then
        return is_filling and {snapshot, allocation} or {snapshot}
      end
      return {allocation.exists and allocation or snapshot}
    end
  # Only a stack from the kill itself shows where that was.
  killed_in: function(moment) return moment[1].kind == "last_seen" and moment[1].at_kill and moment[1].in_site or "" end
  last_seen_in: |
    function(moment)
      return (killed_in(moment) ~= "" or moment[1].in_site == "") and "" or " It was last seen" .. moment[1].in_site .. "."
    end
  # A library's module runs its top level under another's.
  is_importing: |
    function(frames)
      local in_library = false
      for _, frame in ipairs(frames) do
        if frame.python and frame.name == "<module>" then
          if in_library then return true end
          in_library = frame.kind == "library"
        end
      end
      return false
    end
  pace: |
    function(rate, seconds)
      if rate * 60 < MiB then return size(rate * 3600) .. " an hour" end
      return seconds >= 120 and size(rate * 60) .. " a minute" or size(rate) .. " a second"
    end
  rough_duration: |
    function(seconds)
      if seconds >= 7200 then return number(math.floor(seconds / 3600 + 0.5)) .. " hours" end
      if seconds >= 120 then return number(math.floor(seconds / 60 + 0.5)) .. " minutes" end
      return number(math.floor(seconds + 0.5)) .. " s"
    end

rules:
  - id: holder-grows
    event: host_holder
    # The holder with no stack sums up the small call sites, of which an import has thousands.
    when: event == host_leak and not leak_is_to_blame and growth >= (frames[1] and 64 * MiB or GiB)
    role: harmless
    summary: Host memory grew by {line_pace}{in_site}, for {rough_duration(seconds)}, and did not level off.
    examples:
      match:
        - events:
            - &leaking {kind: host_holder, pid: 7, held: 9GiB, blocks: 900, seconds: 5400, growth: 9GiB, trend: 1,
                early_growth: 4GiB, late_growth: 4GiB, largest_step: 0.5GiB, process_late_growth: 4GiB}
      no_match:
        - events: [*leaking, &victim {kind: oom_victim, pid: 7, named_by_log: true, held: 15GiB, seconds_before_end: 0}]
        - events:
            - {kind: host_holder, pid: 7, held: 90MiB, blocks: 400000, seconds: 50, growth: 90MiB, trend: 1,
               early_growth: 45MiB, late_growth: 45MiB, largest_step: 9MiB, process_late_growth: 45MiB}

  - id: holder-grew-until-oom
    cause: host-oom.leak
    event: host_holder
    when: event == host_leak and leak_is_to_blame
    let:
      others: sum("host_holder", "held", function(h) return h.leaks end) - line_held
      last_place: at_the_kill(either(host_ran_out.pid, pid))[1]
    role: primary
    confidence: likely
    summary: >-
      Host memory grew by {line_pace}{in_site}, until it ran out. By then that place held {line_held}.
    cite: ['host_ran_out.kind ~= "job" and host_ran_out or {}', host_use]
    evidence:
      - when: others > 0.1 * line_held
        text: Other places grew along with it, to {size(others)}.
      - when: host_ran_out.kind ~= "host_refusal" and last_place.in_site ~= "" and last_place.in_site ~= in_site
        text: The process was last seen{last_place.in_site}, but that was only the last straw.
    fixes:
      - >-
        Find what keeps the blocks from {either(site.place, "that place")} alive: a list, a dict or a cache that gains
        an entry at each step. A slice keeps its whole array, and a tensor its graph.
      - >-
        If they are meant to be kept, keep them smaller: torch.from_numpy in place of a copy, a narrower dtype,
        or sparse or memory-mapped storage that is made dense one batch at a time.
    examples:
      match:
        - events: [*leaking, *victim]
        - events: [*leaking, {kind: host_refusal, requested: 10MiB, seconds_before_end: 0}]
      no_match:
        - events: [*leaking, {kind: host_refusal, requested: 80GiB, seconds_before_end: 0}]
        - events:
            - {kind: host_holder, pid: 7, held: 9GiB, blocks: 5, seconds: 9, growth: 7GiB, trend: 0.9,
               early_growth: 4GiB, late_growth: 3GiB, largest_step: 2GiB, process_late_growth: 3GiB}
            - *victim

  - id: job-grew-until-oom
    cause: host-oom.leak
    event: host_use
    when: >-
      steady and seconds >= 10 and rate < 256 * MiB and growth > 0.05 * held and host_ran_out.exists and not leak_is_to_blame and
      sum("host_holder", "held") < held - growth and not stops_at_limit
    role: primary
    confidence: possible
    summary: Host memory grew by {pace(rate, seconds)} until it ran out, and no allocation that cutriage saw accounts for that.
    fixes:
      - when: shared_growth > 0.5 * growth
        text: /dev/shm grew by {shared_growth}. Look for shared tensors or segments that are never released.
      - when: process_count > 1
        text: >-
          Forked workers copy each page of Python objects that they read. Keep the data set's index in a NumPy array
          rather than a list or a dict.
      - The allocator may be keeping what was freed. Try MALLOC_ARENA_MAX=2, or preload jemalloc.
    examples:
      match:
        - events:
            - &growing-job {kind: host_use, finished: true, held: 16GiB, seconds: 900, growth: 6GiB, trend: 1,
                early_growth: 3GiB, late_growth: 3GiB, largest_step: 0.4GiB, process_count: 9}
            - *victim
      no_match:
        - events: [*growing-job]
        - events: [*leaking, *growing-job, *victim]
