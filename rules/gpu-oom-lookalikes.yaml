# What reads like a GPU OOM and is none: a second telling of one, a refusal that costs nothing, and page-locked host memory.

shared:
  failed-call: &failed-call {kind: device_oom, pid: 7, device: 0, requested: 104857600}
  full-log: &full-log 'CUDA out of memory. Tried to allocate 200.00 MiB. GPU 0 has a total capacity of 16.00 GiB of which 50.00 MiB is free.'

rules:
  - id: oom-that-another-event-tells
    event: device_oom
    when: >-
      recorded and seen("device_oom", function(m) return m.tells_more and m.failed_call == event and not went_on(m, 3) end) or
      not recorded and not tells_more and failed_call.exists and not was_got_past(failed_call) and not in_host_memory
    role: harmless
    examples:
      match: [{log: *full-log, events: [*failed-call]}]
      no_match: [*full-log, {events: [*failed-call]}]

  # XLA logs each refusal by the driver, while its pool tries ever smaller sizes.
  - id: refused-try-of-a-pool
    event: device_oom
    when: >-
      recorded and got_past and pool_of(frames) == "the BFC pool" or
      is_a_try and
      (got_past or went_on(event, 1) or
        seen("device_oom", function(e) return not e.recorded and not e.is_a_try and same_process(e, event) end))
    role: harmless
    examples:
      match:
        - |
          E0000 00:00:1.5 7 cuda_executor.cc:1365] [0] Failed to allocate device memory of 574.00MiB (601882624 bytes): RESOURCE_EXHAUSTED: : CUDA_ERROR_OUT_OF_MEMORY: out of memory
          step 1 loss 0.5
          step 2 loss 0.4
      no_match: ['OOM when allocating tensor with shape[8,512] and type float on /device:GPU:0 by allocator GPU_0_bfc']

  - id: tolerated-oom
    event: device_oom
    when: tolerated
    role: harmless
    summary: The allocator could not give an algorithm its optional workspace. That costs only speed.
    examples:
      match: ['Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.1GiB. The caller indicates that this is not a failure']
      no_match: ['OOM when allocating tensor with shape[8,512] and type float on /device:GPU:0 by allocator GPU_0_bfc']

  - id: pinning-failed
    cause: host-oom.pinned
    event: cuda_error
    when: purpose == "pin" and error == "out-of-memory" and unresolved
    confidence: likely
    summary: '{call} could not get {size(requested)} of page-locked host memory{in_site}. It is not the GPU that ran out.'
    fixes:
      - Pin less at a time. With a PyTorch loader, set pin_memory=False, or lower num_workers and prefetch_factor.
      - Ask for more host memory. Pinned pages cannot be swapped, and WSL allows few.
    examples:
      match: [{events: [{kind: cuda_error, code: 2, purpose: pin, requested: 4096}]}]
      no_match: [{events: [{kind: cuda_error, code: 2, purpose: allocate}]}]

  - id: pinned-oom-on-device-path
    cause: host-oom.pinned
    event: device_oom
    when: in_host_memory and not failed_call.exists and (use.exists and not known(live) or not known(capacity - free))
    confidence: likely
    summary: What ran out was page-locked host memory{in_site}, although the message sounds like the GPU's.
    cite: first("pinned_oom")
    fixes:
      - when: framework ~= "tensorflow"
        text: Set pin_memory=False, or lower num_workers and prefetch_factor.
      - when: framework == "tensorflow"
        text: Keep less data in host tensors, or raise TF_GPU_HOST_MEM_LIMIT_IN_MB.
      - Ask for more host memory. Pinned pages cannot be swapped, and WSL allows few.
      - when: framework ~= "tensorflow"
        text: If GPU 0 is full, free it or call torch.cuda.set_device first, since pinning needs a context there.
    examples:
      match:
        - |
          File "/env/site-packages/torch/utils/data/_utils/pin_memory.py", line 58, in pin_memory
          RuntimeError: CUDA error: out of memory
      no_match: ['RuntimeError: CUDA error: out of memory']

  - id: jax-host-pool-full
    cause: host-oom.pinned
    pattern: # JAX's CUDA plugin
      - 'Out of host memory while trying to allocate'
      - 'pinned host pool may be exhausted or fragmented'
    when: raised or not went_on(event, 1)
    confidence: likely
    summary: JAX's pool of page-locked host memory ran out{in_site}. This is not the GPU's memory.
    fixes:
      - If the machine has the memory, raise the pool's limit with XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB. It is 64 by default.
      - Offload less to the host, or move large arrays in pieces.
    examples:
      match:
        - {log: 'jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of host memory while trying to allocate 8.00GiB.', verdict: host-oom.pinned}
        - 'The pinned host pool may be exhausted or fragmented (see XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB)'
      no_match: ['jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 90.00MiB']
