# An inference engine that measures the GPU's memory first, and refuses to start.

rules:
  - id: no-room-for-kv-cache
    cause: gpu-oom.capacity
    pattern:
      # vLLM's worker and kv_cache_utils.py
      - 'No available memory for the cache blocks|To serve at least one request with the model'
      - 'larger than the maximum number of tokens that can be stored in KV cache'
      - 'Not enough memory\. Please try to increase --mem-fraction' # SGLang's model_runner.py
      - 'Some modules are dispatched on the CPU or the disk' # Transformers' quantizers
    fields: {longest: number, needed: bytes, available: bytes}
    details:
      - '(?:estimated maximum model length is |stored in KV cache \()(?P<longest>\d+)'
      - '(?P<needed>{size}) KV cache is ?needed'
      - '(?i)available KV cache memory \((?P<available>{size})'
    within: 2
    confidence: likely
    summary: >-
      The weights leave too little of the GPU{known(needed) and ": the KV cache needs " .. size(needed) .. " and has " .. size(available) or ""}.
    fixes:
      - when: known(longest)
        text: Pass --max-model-len {longest} or less.
      - when: matches(text, "cache")
        text: Raise --gpu-memory-utilization if nothing else uses the GPU, or pass --enforce-eager or --kv-cache-dtype fp8.
      - Use a quantized model, or more GPUs.
    examples:
      match:
        - "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be stored in KV cache (9000)."
        - 'ValueError: No available memory for the cache blocks.'
        - 'ValueError: To serve at least one request with the model''s max seq len (32768), 4.00 GiB KV cache is needed'
        - 'RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.'
        - 'ValueError: Some modules are dispatched on the CPU or the disk.'
      no_match: ['Available KV cache memory: 12.00 GiB']

  - id: too-little-free-at-start
    cause: gpu-oom.other-process
    pattern: # vLLM's v1/worker
      - 'Free memory on device.{0,12}\((?P<free>[\d.]+)/(?P<capacity>[\d.]+) GiB\) on startup is less than '
      - 'Error in memory profiling\. Initial free memory'
    fields: {free: number, capacity: number}
    confidence: likely
    retry: true
    summary: Other processes were using the GPU when vLLM started{known(free) and ", and left " .. number(free) .. " of its " .. number(capacity) .. " GiB" or ""}.
    fixes:
      - See which process holds it with nvidia-smi, and who owns that with ps -o user,etime,cmd -p PID. End it only if it is yours and done.
      - when: scheduler ~= "slurm"
        text: Or choose a free GPU with CUDA_VISIBLE_DEVICES.
      - when: on_slurm
        text: 'Make sure that the job asks for GPUs of its own, with #SBATCH --gpus=. If it does, tell the cluster''s administrators.'
      - when: known(free)
        text: To share the GPU, pass --gpu-memory-utilization {math.floor(95 * free / capacity) / 100}.
    examples:
      match:
        - 'ValueError: Free memory on device (10.5/79.2 GiB) on startup is less than desired GPU memory utilization (0.9, 71.3 GiB).'
        - "ValueError: Free memory on device cuda:1 (4.0/23.6 GiB) on startup is less than the engine's budget"
        - 'AssertionError: Error in memory profiling. Initial free memory 20.1 GiB, current free memory 22.0 GiB.'
      no_match: ['Free memory on device (78.5/79.2 GiB) on startup. Desired GPU memory utilization is (0.9, 71.3 GiB).']
