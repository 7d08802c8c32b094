causes:
  gpu-oom: The GPU ran out of memory, and the evidence does not say what held it.
  gpu-oom.other-process: Other processes, live or left over, hold the GPU's memory.
  gpu-oom.capacity: The job's own live memory fills the GPU.

events:
  device_oom:
    framework: text
    device: number
    elements: shape
    dtype: text
    requested: bytes = elements * either(element_sizes[dtype], unknown)
    capacity: bytes = either(fact("device.memory"), unknown)
  gpu: # a row of nvidia-smi
    table: number # the same for all rows of one table
    device: number
    model: text
    used: bytes
    capacity: bytes
    utilization: number
  gpu_process:
    table: number
    device: number
    holder_pid: number
    program: text
    graphics: flag
    used: bytes

define:
  element_sizes: '{double = 8, int64 = 8, float = 4, int32 = 4, half = 2, bfloat16 = 2, bool = 1, uint8 = 1}'
  # fp32 weights and gradients, and Adam's two moments.
  training_state: 16 * either(fact("model.parameters"), unknown)

messages:
  - id: tensorflow-oom
    event: device_oom
    pattern: 'OOM when allocating tensor (?:with|of) shape ?\[(?P<elements>[\d,]*)\] and type (?P<dtype>\w+)'
    unless: 'by allocator (?:cpu|mklcpu|gpu_host_bfc)'
    details: 'device:GPU:(?P<device>\d+)'
    set: {framework: tensorflow}
  - id: bare-cuda-oom
    event: device_oom
    pattern: '(?i)cuda (?:runtime )?error:? .{0,8}out of memory'

shared:
  shrink: &shrink
    - when: batch_size ~= 1
      text: Lower the batch size{known(batch_size) and " from " .. number(batch_size) or ""}, and accumulate gradients to keep the effective batch.
    - Make sure that gradient checkpointing is on and takes effect. If peak memory does not fall with it, it is not in use.
    - Use a shorter context or smaller inputs. Attention needs memory by the square of the length.
    - Shard the optimizer state across the GPUs (ZeRO or FSDP).
    - Train in mixed precision, which about halves the activations.
  oom-reasoning: &oom-reasoning
    - when: requested < 64 * MiB
      text: A request of {requested} is only the last straw. Whatever filled the GPU came before it.
    - when: rank_count > 1
      text: 'Data-parallel ranks do not pool their memory: each of the {rank_count} holds the whole model.'
    - when: batch_size == 1
      text: The batch size is already 1.
  tensorflow-log: &tensorflow-log 'OOM when allocating tensor with shape[8,512] and type float on /device:GPU:0 by allocator GPU_0_bfc'
  held-log: &held-log |
    RuntimeError: CUDA error: out of memory
    |   0  Tesla T4            On   | 00000000:00:1E.0 Off |                    0 |
    | N/A   60C    P0    30W /  70W |  15000MiB / 15360MiB |      0%      Default |
    |    0   N/A  N/A      4242      C   python3                         14990MiB |

rules:
  - id: held-by-process-in-table
    cause: gpu-oom.other-process
    event: device_oom
    let:
      table: last("gpu").table
      gpu: first("gpu", function(g) return g.table == table and g.device == either(device, 0) end)
      holder: >-
        largest("gpu_process", "used",
          function(p) return p.table == table and p.device == gpu.device and p.holder_pid ~= pid end)
      spare: first("gpu", function(g) return g.table == table and g.used < 0.1 * g.capacity end)
    when: holder.used > 0.6 * gpu.capacity and gpu.position > position
    confidence: likely
    summary: >-
      Another process, {holder.program} (pid {holder.holder_pid}), holds {holder.used / MiB} of GPU
      {gpu.device}'s {gpu.capacity / MiB} MiB ({percent(holder.used, gpu.capacity)}).
    retry: true
    cite: [gpu, holder]
    fixes:
      - when: spare.exists
        text: 'Use GPU {spare.device}, which is free: CUDA_VISIBLE_DEVICES={spare.device}.'
      - when: gpu.utilization >= 10
        text: >-
          GPU {gpu.device} is {gpu.utilization}% busy, so pid {holder.holder_pid} may be a live job. See whose
          it is before you stop anything: ps -o user,etime,cmd -p {holder.holder_pid}
      - when: not (gpu.utilization >= 10)
        text: >-
          GPU {gpu.device} is idle, so pid {holder.holder_pid} may be a leftover or an open notebook. Look with
          ps -o user,etime,cmd -p {holder.holder_pid}, and end it if it is yours and done.
    examples:
      match: [*held-log]
      no_match: ['RuntimeError: CUDA error: out of memory']

  - id: model-state-fills-device
    cause: gpu-oom.capacity
    event: device_oom
    when: training_state > 0.6 * capacity
    confidence: likely
    summary: >-
      The model is too large for the GPU: fp32 weights, gradients and Adam state take
      {size(training_state)} of its {capacity} before any activation.
    evidence: *oom-reasoning
    fixes: *shrink
    examples:
      match: [{log: *tensorflow-log, facts: [model.parameters=1B, device.memory=16GiB]}]
      no_match: [{log: *tensorflow-log, facts: [model.parameters=25M, device.memory=16GiB]}]

  - id: undecided-device-oom
    cause: gpu-oom
    event: [device_oom, cuda_error]
    when: kind == "device_oom" or error == "out-of-memory" and unresolved
    fallback: true
    confidence: certain
    summary: The GPU ran out of memory{known(requested) and " for a request of " .. size(requested) or ""}{in_site}.
    evidence:
      - *oom-reasoning
      - when: known(training_state)
        text: fp32 weights, gradients and Adam state take {size(training_state)} before any activation.
      - Nothing here says what held the memory. nvidia-smi, run just before the job, shows whether others do.
    fixes: *shrink
    examples:
      match:
        - *tensorflow-log
        - events: [{kind: cuda_error, call: cudaMalloc, code: 2}]
      no_match:
        - events: [{kind: cuda_error, call: cudaMalloc, code: 2, recovered: true}]
