# The errors of cuda-catalogue.yaml that cuda-errors.yaml has no word for. Signatures are made from that
# word, or else from the exception, so these rules leave the word alone and judge the exception if there is one.

events:
  cuda_mention: # a line with the name or the text of an error
    code: number
    listed: value = entry_of(event)
    error: text = listed.name

define:
  lacks_word: function(e) return one_of(e.error, "", "other", "not-supported", "invalid-value") end
  # A printed number below 100 may be from before CUDA 10.1, which renumbered those.
  entry_of: |
    function(e)
      if e.kind == "cuda_mention" then
        return seen("cuda_error", function(c) return near(e, 0)(c) or c.raised_at == e.raised_at and not lacks_word(c) end) and no_cuda_entry or
          cuda_entry(e.code, e.text)
      end
      if not lacks_word(e) or e.runtime_version < 10010 then return no_cuda_entry end
      return cuda_entry((e.recorded or e.code >= 100) and e.code or unknown, e.recorded and "" or e.text)
    end
  # The error that this event is the best witness of: an exception, else a printed line, else a recorded call.
  told_entry: |
    function(event)
      local kinds, source = {"cuda_error", "cuda_mention"}, event
      if event.kind == "python_error" then
        source = first_of(kinds, function(e) return e.raised and e.carrier == event and known(e.listed.code) end)
        if not source.exists then return no_cuda_entry end
      elseif event.carrier ~= event then
        return no_cuda_entry
      end
      local entry = source.listed
      if not known(entry.code) then return entry end
      local counts = source.raised or not went_on(source, 1) and (not source.warned or gpu_failure_after(source).exists)
      if source.recorded then
        counts = source.unresolved and not first_of(kinds, function(e) return not e.recorded and not e.warned and e.listed.code == entry.code end).exists
      end
      if not counts then return no_cuda_entry end
      return {code = entry.code, name = entry.name, words = entry.words, cause = entry.cause,
        at_start = not source.recorded and matches(source.text, "error from cudaGetDeviceCount")}
    end
  spell_out: function(entry) return (entry.words == "" and "" or entry.words .. " ") .. "(" .. entry.name .. ", " .. number(entry.code) .. ")" end

messages:
  - id: cuda-mention
    event: cuda_mention
    pattern:
      - 'error from cudaGetDeviceCount\(\).* Error (?P<code>\d+): ' # c10/cuda/CUDAFunctions.cpp
      - '\bcudaError[A-Z]|\bCUDA_ERROR_[A-Z]'
      # The texts of cudaGetErrorString that no other program prints.
      - 'tensor memory not completely freed|due to cluster misconfiguration'
      - 'launch would exceed (?:maximum depth of nested|cudaLimit)'
      - 'recapturing to the source graph failed'
      - 'have valid Grid license|startup failure in cuda runtime|OS call failed or operation not supported'
      - 'between the MPS server and the MPS client failed|MPS server is not ready to accept'
      - 'hardware resources required to (?:create MPS client|support device connections)'
      - 'MPS client has been terminated by the server'
      - 'Loader version is insufficient for fatbin|Driver is newer than runtime and returned'
      - 'PTX JIT (?:compiler library not found|compilation was disabled)'
      - 'GPU fabric is not ready within'
    unless: '^\s*(?:Search for |case |#define )|[=!]= *(?:cudaError|CUDA_ERROR_)'
    examples:
      match:
        - 'GPUassert: tensor memory not completely freed step.cu 40'
        - 'the hardware resources required to create MPS client have been exhausted'
        - 'init failed: startup failure in cuda runtime'
        - 'init failed: the remote procedural call between the MPS server and the MPS client failed'
        - 'init failed: Driver is newer than runtime and returned parameters the runtime cannot process'
      no_match: ['cudaError_t status', "Search for `cudaErrorAssert' in the runtime's manual", 'if (status == cudaErrorNotReady) continue;']

shared:
  tellers: &tellers [python_error, cuda_error, cuda_mention]
  told: &told {entry: told_entry(event)}
  common: &common 'RuntimeError: CUDA error: misaligned address'

rules:
  - id: rare-illegal-address
    cause: kernel.illegal-address
    event: *tellers
    let: *told
    when: entry.cause == "kernel.illegal-address"
    role: primary
    confidence: likely
    summary: 'A kernel used an address in the wrong kind of memory{at_site}: {spell_out(entry)}.'
    fixes:
      - Run it under compute-sanitizer, which names the kernel and the access.
    examples:
      match:
        - 'launch failed: CUDA_ERROR_INVALID_ADDRESS_SPACE'
      no_match: [*common]

  - id: rare-kernel-failure
    cause: kernel.failed
    event: *tellers
    let: *told
    when: entry.cause == "kernel.failed"
    role: primary
    confidence: likely
    summary: 'A kernel failed{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 721
        text: A kernel must free all of its tensor memory (tcgen05.dealloc) before it exits. If it is a library's kernel, update that library.
      - Rerun with CUDA_LAUNCH_BLOCKING=1, which makes the launch of the bad kernel report the error.
    examples:
      match:
        - 'RuntimeError: CUDA error: tensor memory not completely freed'
        - events: [{kind: cuda_error, code: 721, call: cudaStreamSynchronize}]
      no_match: [*common]

  - id: rare-launch-config
    cause: kernel.launch-config
    event: *tellers
    let: *told
    when: entry.cause == "kernel.launch-config"
    confidence: likely
    summary: 'The GPU refused to launch a kernel{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 912
        text: Make the grid a multiple of the cluster's size, and keep that within what cudaOccupancyMaxPotentialClusterSize gives.
      - when: entry.code == 720
        text: Launch no more blocks than fit on the GPU at once. cudaOccupancyMaxActiveBlocksPerMultiprocessor gives the number for each SM.
      - when: entry.code < 100
        text: Launch fewer kernels from within kernels, or nest them less deeply.
    examples:
      match:
        - 'RuntimeError: CUDA error: a kernel launch error has occurred due to cluster misconfiguration'
        - 'launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount'
      no_match: [*common]

  - id: rare-capture-failure
    cause: kernel.graph-capture
    event: *tellers
    let: *told
    when: entry.cause == "kernel.graph-capture"
    confidence: likely
    summary: 'The capture of a CUDA graph failed{at_site}: {spell_out(entry)}.'
    fixes:
      - Capture into a new graph, or make the same calls as in the first capture.
    examples:
      match:
        - 'recapturing to the source graph failed and had to be terminated'
      no_match: [*common]

  - id: rare-no-device
    cause: setup.no-device
    event: *tellers
    let: *told
    when: entry.cause == "setup.no-device" or entry.cause == "" and entry.at_start
    confidence: likely
    summary: 'CUDA could not use the GPU{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 102
        text: Have this virtual GPU licensed. nvidia-smi -q shows the state of its licence.
      - when: entry.code == 216
        text: See with nvidia-smi -q -d COMPUTE whether the GPU is in exclusive mode, and which process has it.
      - when: entry.code == 304
        text: In a container or a sandbox, check that the job may open /dev/nvidia*, and that no seccomp or AppArmor profile blocks the driver.
      - when: one_of(entry.code, 805, 806, 807)
        text: Check that the MPS daemon runs, that CUDA_MPS_PIPE_DIRECTORY names its folder, and what its server.log says.
      - when: one_of(entry.code, 808, 809)
        text: Start fewer processes on this GPU under MPS, or lower CUDA_DEVICE_MAX_CONNECTIONS.
      - Check that nvidia-smi lists a GPU here, and that CUDA_VISIBLE_DEVICES does not hide it.
    examples:
      match:
        - {log: 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 304: OS call failed or operation not supported on this OS', verdict: setup.no-device}
        - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 500: named symbol not found'
        - 'init failed: MPS server is not ready to accept new MPS client requests'
        - "init failed: device doesn't have valid Grid license"
      no_match: [*common]

  - id: rare-driver-mismatch
    cause: setup.driver-mismatch
    event: *tellers
    let: *told
    when: entry.cause == "setup.driver-mismatch"
    confidence: likely
    summary: 'The NVIDIA driver does not fit this program{at_site}: {spell_out(entry)}.'
    fixes:
      - Install a build of {either(framework, "the program")} for the CUDA version that nvidia-smi shows.
      - when: entry.code ~= 10
        text: Or {on_slurm and "ask the cluster's administrators to " or ""}update the driver.
    examples:
      match:
        - 'Call to cuLinkAddData results in CUDA_ERROR_INVALID_PTX'
        - 'load failed: Loader version is insufficient for fatbin'
      no_match: [*common]

  - id: rare-arch-mismatch
    cause: setup.arch-mismatch
    event: *tellers
    let: *told
    when: entry.cause == "setup.arch-mismatch"
    confidence: likely
    summary: 'The GPU cannot load the program''s kernels{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 223
        text: Unset CUDA_DISABLE_PTX_JIT, so that the driver can compile the kernels for this GPU.
      - Rebuild for the compute capability that nvidia-smi --query-gpu=compute_cap --format=csv shows, with a toolkit that the driver supports.
    examples:
      match:
        - 'cuModuleLoadData failed: CUDA_ERROR_INVALID_IMAGE'
        - 'load failed: PTX JIT compilation was disabled'
      no_match: [*common]

  - id: rare-library-failure
    cause: setup.library
    event: *tellers
    let: *told
    when: entry.cause == "setup.library"
    confidence: likely
    summary: 'CUDA''s own libraries are not in order{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 103
        text: The runtime found something between itself and the driver. Rerun with an empty LD_PRELOAD, and without a GPU-sharing layer.
      - when: entry.code == 103 and has_recording
        text: Rerun it without cutriage, whose injector is a preload too. If that helps, please report it.
      - when: entry.code == 221
        text: Install libnvidia-ptxjitcompiler.so, which is part of the driver. A container must be given it too.
      - Unset LD_LIBRARY_PATH, in case it brings in another libcuda.so or libcudart.so.
    examples:
      match:
        - {log: 'RuntimeError: CUDA error: integrity checks failed', verdict: setup.library, says: LD_PRELOAD}
        - 'load failed: PTX JIT compiler library not found'
      no_match: [*common]

  - id: rare-fabric-failure
    cause: hardware.fabric
    event: *tellers
    let: *told
    when: entry.cause == "hardware.fabric"
    retry: true
    confidence: likely
    summary: 'The fabric between the GPUs cannot be used{at_site}: {spell_out(entry)}.'
    fixes:
      - when: entry.code == 919
        text: Start the job again, with a larger CUDA_FABRIC_INIT_TIMEOUT_MS.
      - when: entry.code == 47
        text: Set NCCL_NVLS_ENABLE=0, so that NCCL needs no multicast.
      - Have an administrator check nvidia-fabricmanager and its log.
    examples:
      match:
        - 'init failed: GPU fabric is not ready within the probe wait budget; application may retry (see CUDA_FABRIC_INIT_TIMEOUT_MS)'
      no_match: [*common]

  - id: mps-client-terminated
    cause: job.terminated
    event: *tellers
    let: *told
    when: entry.cause == "job.terminated"
    retry: true
    confidence: likely
    summary: 'The MPS server ended the job''s use of the GPU{at_site}: {spell_out(entry)}.'
    fixes:
      - Look in the MPS daemon's control.log for who asked for it, and resume from the last checkpoint.
    examples:
      match:
        - 'sync failed: the MPS client has been terminated by the server'
      no_match: [*common]

  - id: cuda-error-without-cause
    cause: unknown
    event: [cuda_error, cuda_mention]
    let: *told
    when: >-
      known(entry.code) and entry.cause == "" and not recorded and not warned and
      (kind == "cuda_error" and known(code) or kind == "cuda_mention" and matches(text, [[(?i)fail|fatal|\berror\b]]))
    fallback: true
    role: follow-on
    confidence: possible
    summary: 'A CUDA call failed, with an error that does not tell why: {spell_out(entry)}.'
    fixes:
      - Rerun with CUDA_LAUNCH_BLOCKING=1 and NCCL_DEBUG=WARN, so that the first failing call reports it.
      - '{look_as_root} for an Xid in dmesg on that machine.'
    examples:
      match:
        - {log: 'CUDA error 400 at step.cu:40', says: invalid resource handle}
        - 'cuMemFree failed: CUDA_ERROR_CONTEXT_IS_DESTROYED'
      no_match:
        - {log: 'cudaDeviceEnablePeerAccess failed: cudaErrorPeerAccessAlreadyEnabled', verdict: none}
        - {log: "cuMemFree failed: CUDA_ERROR_CONTEXT_IS_DESTROYED\nstep 1 loss 0.7", verdict: none}
