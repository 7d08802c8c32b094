# Numbers that a log prints again and again. Each series is one event, at its first line.

events:
  device_memory: &series
    value: bytes # the first
    last_value: bytes
    lowest: bytes
    highest: bytes
    usual: bytes # the median of the later half
    samples: number
    trend: number # from -1, always falling, to 1, always rising
    early_growth: bytes # over the first half
    late_growth: bytes
    largest_step: bytes
    unit: text
    # Start-up and caches level off, and a new phase is one jump. A leak goes on as it began.
    growing: >-
      flag = samples >= (last_value > 1.3 * value and 4 or 5) and trend > (samples < 10 and 0.95 or 0.75) and last_value > 1.04 * value and
        late_growth > 0.4 * early_growth and early_growth > 0.1 * late_growth and
        largest_step < 0.6 * (last_value - value)
    # Where the job has not failed, only growth like this is worth an alarm.
    soaring: flag = growing and (last_value > 1.25 * value or progress + progress_after < 100)
    span: >-
      text = "from " .. (unit == "" and number(value) or size(value)) .. " to " ..
        (unit == "" and number(last_value) or size(last_value))
  host_memory: *series
  some_memory: *series # the line does not say which

messages:
  - id: device-memory
    event: device_memory
    series: true
    pattern:
      - '(?i)(?P<value>\d+MiB) / +\d+MiB' # nvidia-smi
      # Programs' own words
      - '(?i)(?:(?:gpu|cuda|vram)[\w ]{0,12}mem\w*(?:[ _](?:usage|used|allocated|reserved))?|\bvram(?: usage| used)?)(?: ?\(\w+\))?[\s:="'']+(?P<value>{size})'
      - '(?i)(?P<value>[\d.]+ ?[MG]i?B) allocated'
      - '(?i)(?:(?:\b|_)(?:allocated|reserved)(?: memory)?|\bmax[ _]mem\w*)(?: ?\(\w+\))?[\s:="'']+(?P<value>{size})'
    unless: &not-in-use '(?i)(?:free|avail\w*|total)[ _](?:\w+ )?(?:mem|v?ram)|\b(?:load(?:ing|ed)|shard|layer|tried to|failed|buffer|chunk|bin|caching|(?:trying|testing) batch)\b|out of memory'
    details: &unit '(?i)\d ?(?P<unit>[KMG]i?B?)\b'
    examples:
      match:
        - '| 2048MiB / 16384MiB |'
        - 'step 1 GPU memory: 2.0 GiB'
        - 'step 1: 2.0 GB allocated'
        - 'step 1 max mem: 2048'
  - id: host-memory
    event: host_memory
    series: true
    pattern:
      # Programs' own words, DeepSpeed's, and /proc/PID/status
      - '(?i)(?:\b(?:vm)?rss|\bresident|\bram(?: usage| used| memory)?)(?: ?\(\w+\))?(?:: used)?[\s:="'']+(?P<value>{size})'
      - '(?i)(?:cpu|host|system|process|virtual)[ _]mem\w*(?:[ _](?:usage|used))?(?: ?\(\w+\))?(?:: used)?[\s:="'']+(?P<value>{size})'
    unless: *not-in-use
    details: *unit
    examples:
      match:
        - 'epoch 1 rss=900MB'
        - 'step 1 host memory: 2 GiB'
  - id: some-memory # programs' own words
    event: some_memory
    series: true
    pattern: '(?i)(?:\bmem(?:ory)?(?:[ _](?:usage|used|use))?|used[ _]mem\w*|\bused:)(?: ?\(\w+\))?(?: is)?[\s:="'']+(?P<value>{size})'
    unless: '(?i)(?:free|avail\w*|total)[ _]mem|\b(?:load(?:ing|ed)|shard|layer|tried to|failed|buffer|caching|(?:trying|testing) batch|ram|rss)\b|out of memory|gpu|cuda|vram|cpu|max.mem|host'
    details: *unit
    examples:
      match:
        - 'step 1 memory: 2.0 GiB'

shared:
  device-leak-fixes: &device-leak-fixes
    - when: framework ~= "tensorflow"
      text: Look for tensors that are kept from step to step with their graph, as in total += loss or a list of outputs. Keep loss.item() or .detach().
    - when: framework ~= "tensorflow"
      text: Evaluate under torch.no_grad(). torch.cuda.memory._record_memory_history() shows who holds each block.
    - when: framework == "tensorflow"
      text: Build models and tf.functions once, outside the loop, or call keras.backend.clear_session() between them.
  host-leak-fixes: &host-leak-fixes
    - Look for what is appended to or cached at every step. Two tracemalloc snapshots, or memray, show the line.
    - If the loader's workers grow, keep the data set's index in a NumPy array rather than a list, so that forked workers can share it.
  device-log: &device-log |
    step 1 GPU memory: 2.0 GiB
    step 2 GPU memory: 2.4 GiB
    step 3 GPU memory: 2.8 GiB
    step 4 GPU memory: 3.2 GiB
    step 5 GPU memory: 3.6 GiB
    step 6 GPU memory: 4.0 GiB
  host-log: &host-log |
    epoch 1 rss=900MB
    epoch 2 rss=1400MB
    epoch 3 rss=1900MB
    epoch 4 rss=2400MB
    epoch 5 rss=2900MB
  warm-up-log: &warm-up-log |
    step 1 memory: 2.0 GiB
    step 2 memory: 3.8 GiB
    step 3 memory: 4.0 GiB
    step 4 memory: 4.01 GiB
    step 5 memory: 4.02 GiB
    step 6 memory: 4.03 GiB

rules:
  - id: growth-in-a-job-that-finished
    event: [device_memory, host_memory, some_memory]
    when: growing and seen("finished", after(event)) and not failure_after(event).exists
    role: harmless
    summary: Memory grew steadily, {span}. The job finished, but a longer one may not.
    examples:
      match: ["n 1 rss=1GB\nn 2 rss=2GB\nn 3 rss=3GB\nn 4 rss=4GB\nn 5 rss=5GB\nTraining complete."]
      no_match: [*host-log]

  - id: device-growth-until-oom
    cause: gpu-oom.leak
    event: [device_memory, some_memory]
    let: {oom: 'last("device_oom", after(event))', work_after: oom.work_after}
    when: growing and oom.exists
    role: primary
    confidence: likely
    summary: GPU memory grew from step to step, {span}, until it ran out.
    cite: oom
    fixes: *device-leak-fixes
    examples:
      match: ["n 1 mem 1GB\nn 2 mem 2GB\nn 3 mem 3GB\nn 4 mem 4GB\nn 5 mem 5GB\nCUDA error: out of memory"]
      no_match: [*device-log]

  - id: host-growth-until-oom
    cause: host-oom.leak
    event: [host_memory, some_memory]
    let:
      work_after: oom.work_after
      oom: >-
        first_of({"killed", "oom_kill", "host_memory_error", "exit_status", "job"}, function(other)
          return other.position > position and (not one_of(other.kind, "exit_status", "job") or other.signal == "SIGKILL") end)
    when: growing and oom.exists
    role: primary
    confidence: likely
    summary: Host memory grew from step to step, {span}, until it ran out.
    cite: oom
    fixes: *host-leak-fixes
    examples:
      match: ["n 1 mem 1GB\nn 2 mem 2GB\nn 3 mem 3GB\nn 4 mem 4GB\nn 5 mem 5GB\nKilled"]
      no_match: [*host-log]

  - id: device-growth
    cause: gpu-oom.leak
    event: [device_memory, some_memory]
    when: soaring and (kind == "device_memory" or matches(text, "(?i)loss|grad")) and not failure_after(event).exists
    role: follow-on
    confidence: possible
    summary: GPU memory grows from step to step, {span}, and does not level off.
    fixes: *device-leak-fixes
    examples:
      match: [*device-log]
      no_match: [*warm-up-log]

  - id: host-growth
    cause: host-oom.leak
    event: [host_memory, some_memory]
    when: soaring and not failure_after(event).exists
    role: follow-on
    confidence: possible
    summary: Host memory grows from step to step, {span}, and does not level off.
    evidence:
      - when: kind == "some_memory"
        text: These lines do not say which memory they measure. Such figures are usually the process's own.
    fixes: *host-leak-fixes
    examples:
      match: [*host-log]
      no_match: [*warm-up-log]
