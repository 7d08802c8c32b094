causes:
  setup.driver-mismatch: The driver is too old for the runtime, or its parts do not match.
  setup.no-device: No GPU or driver is visible, or the GPU is busy or does not exist.

define:
  driver_was_loaded: >-
    function(event)
      return seen("process", function(p) return p.pid == event.pid and matches(p.modules, [[/libcuda\.so]]) end)
    end

rules:
  # The runtime gives the same error for an old driver as for none. The list of modules tells them apart.
  - id: no-driver-library
    cause: setup.no-device
    event: cuda_error
    when: recorded and error == "old-driver" and unresolved and not driver_was_loaded(event)
    confidence: certain
    summary: There is no NVIDIA driver here, so {call} failed{in_site}.
    evidence: CUDA's message speaks of an old driver, but the process found no libcuda.so.1 at all.
    fixes:
      - Run it on a machine with an NVIDIA GPU and driver. nvidia-smi shows whether this one has them.
      - In a container, pass the GPU in, with docker run --gpus all or apptainer exec --nv.
    examples:
      match:
        - events: [{kind: cuda_error, code: 35, call: cudaMalloc}]
      no_match:
        - events: [{kind: cuda_error, code: 35, pid: 7}, {kind: process, pid: 7, modules: /usr/lib/libcuda.so.1}]

  - id: driver-too-old
    cause: setup.driver-mismatch
    event: cuda_error
    when: error == "old-driver" and unresolved
    confidence: likely
    summary: The NVIDIA driver is older than this CUDA runtime needs{reported_by}{in_site}.
    fixes:
      - Install a build of the framework for the CUDA version that nvidia-smi shows, or an older one.
      - Or update the driver.
    examples:
      match:
        - events: [{kind: cuda_error, code: 35, pid: 7}, {kind: process, pid: 7, modules: /usr/lib/libcuda.so.1}]
      no_match:
        - events: [{kind: cuda_error, code: 35, process_succeeded: true}]

  - id: no-device
    cause: setup.no-device
    event: cuda_error
    when: one_of(error, "no-device", "stub-driver") and unresolved
    confidence: certain
    summary: CUDA sees no GPU{reported_by}{in_site}.
    fixes:
      - Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.
    examples:
      match:
        - events: [{kind: cuda_error, code: 100}]
      no_match:
        - events: [{kind: cuda_error, code: 100, process_succeeded: true}]
