causes:
  hardware.ecc: The GPU's memory had an error that could not be corrected.
  hardware.lost: The GPU fell off the bus, its firmware stopped answering, or it needs a reset.
  hardware.nvlink: An NVLink or an NVSwitch failed.
  hardware.fabric: The fabric manager of a machine with NVSwitch is not running, or is in a bad state.

define:
  # A failing GPU makes kernels fail too.
  hardware_failed: >-
    sick_gpu.exists and sick_gpu.part ~= "link" or
    seen("gpu-lost") or seen("xid", function(x) return one_of(x.code, 48, 62, 74, 79, 94, 95, 119, 120, 140) end) or
    seen("cuda_error", function(e) return one_of(e.error, "ecc", "nvlink") end)
  faulty_host: function(event) return either(event.host, first("xid").host, sick_gpu.host) end
  # As nvidia-smi knows it where that can be told, since each rank may number the GPUs its own way.
  faulty_gpu: |
    function(event)
      if event.kind == "xid" then return event.gpu end
      if event.kind == "gpu_trouble" then return event.uuid end
      if sick_gpu.exists and same_process(event, sick_gpu) then return sick_gpu.uuid end
      local call = first("cuda_error", function(e)
        return e.recorded and one_of(e.error, "ecc", "nvlink") and not (e.rank < event.rank or e.rank > event.rank) end)
      local use = first("device_use", function(u) return u.pid == call.pid and u.device == call.device end)
      return either(first("xid").gpu, known(use.index) and number(use.index) or use.uuid,
        capture(event.text, [[GPU ?\d*:? ([0-9A-Fa-f]{4,8}:[0-9A-Fa-f:.]+[0-9A-Fa-f])]]))
    end
  # "GPU 0000:3b:00 of node7", as far as that is known.
  which_gpu: |
    function(event)
      local gpu, host = faulty_gpu(event), faulty_host(event)
      local name = gpu ~= "" and (matches(gpu, "^GPU-") and gpu or "GPU " .. gpu) or
        known(event.rank) and "rank " .. number(event.rank) .. "'s GPU" or "the GPU"
      return name .. (host == "" and "" or (gpu == "" and " on " or " of ") .. host)
    end

shared:
  move-on: &move-on
    - when: scheduler == "slurm"
      text: Resume from the last checkpoint on another node, with sbatch --exclude={either(faulty_host(event), "NODE")}.
    - when: scheduler ~= "slurm"
      text: Resume from the last checkpoint on another GPU or machine{which_gpu(event) == "the GPU" and "" or ", and leave out " .. which_gpu(event)}.
  mend-fabric: &mend-fabric >-
    Have an administrator check that nvidia-fabricmanager runs, in the same version as the driver. If it was restarted, the GPUs need a reset.
  without-nvls: &without-nvls Set NCCL_NVLS_ENABLE=0, so that NCCL does without multicast. Large reductions may be slower.

rules:
  - id: ecc-error
    cause: hardware.ecc
    event: [cuda_error, xid]
    pattern:
      # The texts of Xids 48, 94, 95, 63 and 64
      - '(?i)uncorrectable double bit'
      - '(?i)(?:Contained|Uncontained): .*RST'
      - '(?i)Row Remapper.*(?:error|marked for remapping)'
      # nvidia-smi -q
      - '(?i)Remapping Failure Occurred\s*: Yes'
      - '(?i)(?:DRAM|SRAM) Uncorrectable[\w -]*: [1-9]'
    when: kind == "ecc-error" or kind == "xid" and one_of(code, 48, 63, 64, 94, 95, 140, 171, 172) or kind == "cuda_error" and error == "ecc"
    role: primary
    confidence: likely
    certain_when: kind == "cuda_error" or kind == "xid" and one_of(code, 48, 94, 95, 140)
    retry: true
    summary: The memory of {which_gpu(event)} had an uncorrectable error{kind == "xid" and " (Xid " .. number(code) .. ")" or ""}.
    fixes:
      - *move-on
      - when: kind == "xid" and code == 94
        text: The error was contained, so restarting the job on the same GPU is enough.
      - Have an administrator look at nvidia-smi -q -d ECC,ROW_REMAPPER and reset the GPU. If it recurs, the GPU needs replacing.
    examples:
      match:
        - 'CUDA error: uncorrectable ECC error encountered'
        - 'NVRM: Xid (PCI:0000:3b:00): 48, pid=7, An uncorrectable double bit error (DBE) has been detected'
        - 'Uncontained: FBHUB. RST: Yes, D-RST: No'
        - 'Row Remapper: New row marked for remapping, reset gpu to activate.'
        - '        Remapping Failure Occurred        : Yes'
        - '            DRAM Uncorrectable            : 2'
      no_match: ['| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |', '    DRAM Uncorrectable : 0']

  - id: gpu-lost
    cause: hardware.lost
    event: xid
    pattern:
      # The driver's Linux module
      - '(?i)fallen off the bus'
      - '(?i)Timeout (?:after \S+ of )?waiting for RPC (?:response )?from GPU\d* GSP'
      - 'RmInitAdapter failed'
      # NVML, pynvml and nvidia-smi
      - '(?i)GPU is lost|GpuIsLost|GPU_IS_LOST'
      - '(?i)GPU requires reset'
      - 'Unable to determine the device handle for GPU'
      - '^\|ERR! +ERR! +ERR!'
    when: kind == "gpu-lost" or one_of(code, 61, 62, 79, 109, 119, 120)
    role: primary
    confidence: likely
    certain_when: matches(text, "(?i)fallen off|is lost")
    retry: true
    summary: 'The driver lost {which_gpu(event)}{matches(text, "GSP") and ": its firmware stopped answering" or matches(text, "(?i)fallen") and ": it fell off the bus" or ""}.'
    fixes:
      - *move-on
      - when: on_slurm
        text: Tell the cluster's administrators, since the node needs a restart.
      - when: not on_slurm
        text: Have the machine restarted. If it recurs, check the GPU's power, cooling and seating, and update the driver.
    examples:
      match:
        - 'NVRM: Xid (PCI:0000:3b:00): 119, pid=7, name=python'
        - 'Unable to determine the device handle for GPU 0000:3B:00.0: Unknown Error'
        - 'NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
        - 'Timeout after 6s of waiting for RPC response from GPU0 GSP!'
        - 'NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)'
        - 'pynvml.NVMLError_GpuIsLost: GPU is lost'
        - 'NVML_ERROR_GPU_IS_LOST'
        - '[GPU requires reset]'
        - '|ERR!  ERR! ERR!    ERR! / ERR! |'
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 31, pid=7']

  - id: nvlink-error
    cause: hardware.nvlink
    event: [cuda_error, xid]
    pattern:
      # The Linux modules of NVSwitch and of the GPU, and the fabric manager
      - 'SXid \(.*\): \d+, Fatal'
      - '(?i)NVLink: fatal error'
      - '(?i)NVSwitch .*fatal error'
    unless: '(?i)non-fatal'
    when: >-
      kind == "nvlink-error" or kind == "cuda_error" and error == "nvlink" or
      kind == "xid" and remedy == "link"
    role: primary
    confidence: likely
    retry: true
    summary: An NVLink of {which_gpu(event)} had an error.
    evidence:
      - when: kind == "xid"
        text: Xid {code} stands for {meaning}.
      - when: kind == "xid" and code == 137
        text: A kernel that uses a bad pointer into another GPU's memory can cause this too, and then the GPU needs no reset.
      - when: matches(text, "peer GPU memory")
        text: A kernel that uses a bad pointer into another GPU's memory gets this error too. An Xid in dmesg tells which it was.
    fixes:
      - *move-on
      - Have an administrator check nvidia-smi nvlink -e and the fabric manager's log, and reset the GPUs.
    examples:
      match:
        - 'CUDA error: uncorrectable NVLink error detected during the execution'
        - 'nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 20034, Fatal, Link 30 LTSSM Fault Up'
        - 'NVLink: fatal error detected on link 2'
        - 'detected NVSwitch fatal error 20034 on fid 0'
      no_match: ['nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error']

  - id: gpu-needs-recovery
    cause: hardware.lost
    event: xid
    when: xid_remedies[remedy] ~= nil and code ~= 154
    role: primary
    confidence: likely
    retry: true
    summary: 'The driver reports Xid {code} for {which_gpu(event)}: {meaning}.'
    fixes: &recover
      - *move-on
      - Have an administrator {matches(asks_for, "IMEX") and "recover the IMEX domain" or xid_remedies[remedy]}.
    examples:
      match: [{log: 'NVRM: Xid (PCI:0000:3b:00): 143, Error status 0x65', says: [could not initialize, --gpu-reset]}]
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 31, pid=7']

  # An earlier Xid, if the log has it, tells why.
  - id: driver-asks-for-recovery
    cause: hardware.lost
    event: xid
    when: code == 154 and remedy ~= "none" and last("xid", function(x) return x.code == 154 and x.gpu == gpu end).remedy ~= "none"
    role: symptom
    confidence: likely
    retry: true
    summary: The driver cannot go on using {which_gpu(event)} (Xid 154){colon(asks_for)}
    fixes: *recover
    examples:
      match:
        - log: 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'
          says: restart the machine
      no_match:
        - {log: 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)', verdict: none}

  - id: fabric-not-ready
    cause: hardware.fabric
    event: cuda_error
    pattern:
      - 'Failed to bind NVLink SHARP \(NVLS\) Multicast memory' # NCCL's transport/nvls.cc
      - 'MNNVL \(cliqueSize \d+\) is available but not working' # NCCL's mnnvl.cc
    unless: 'NCCL INFO|out of memory'
    when: kind == "cuda_error" and error == "system-not-ready" and unresolved or kind ~= "cuda_error" and (raised or not went_on(event, 1))
    role: primary
    confidence: likely
    retry: true
    summary: >-
      {kind == "cuda_error" and "CUDA could not start, because the machine's GPU fabric is not ready" .. reported_by or
      matches(text, "MNNVL") and "NCCL cannot use the NVLink fabric between the nodes" or "NCCL could not set up multicast on the NVSwitch fabric"}{at_site}.
    fixes:
      - when: matches(text, "NVLS")
        text: *without-nvls
      - when: matches(text, "MNNVL")
        text: Have the IMEX service checked with nvidia-imex-ctl -N. Until then, set NCCL_MNNVL_ENABLE=0.
      - when: not matches(text, "MNNVL")
        text: *mend-fabric
      - *move-on
    examples:
      match:
        - {log: 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized', verdict: hardware.fabric}
        - events: [{kind: cuda_error, code: 802, call: cudaMalloc}]
        - log: "NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 401 'the operation cannot be performed in the present state'."
          verdict: hardware.fabric
        - 'NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system.'
      no_match:
        - 'NCCL INFO NVLS multicast support is not available on dev 0'
        - {log: "UserWarning: CUDA initialization: Error 802: system not yet initialized\nstep 1 loss 0.7", verdict: none}

  - id: nvls-call-failed
    cause: hardware.fabric
    pattern: 'transport/nvls\.cc:\d+ (?:\(\w+\) )?NCCL WARN Cuda failure' # NCCL's CUCHECK
    unless: 'out of memory|illegal|assert|launch|misaligned|uncorrectable' # these have causes of their own
    when: not went_on(event, 1)
    confidence: possible
    retry: true
    summary: A CUDA call failed as NCCL set up multicast (NVLS), which depends on the fabric manager.
    fixes: [*without-nvls, *mend-fabric, *move-on]
    examples:
      match: [{log: "n1:7:9 [0] transport/nvls.cc:158 NCCL WARN Cuda failure 401 'the operation cannot be performed in the present state'", verdict: hardware.fabric}]
      no_match: ["n1:7:9 [0] transport/nvls.cc:158 NCCL WARN Cuda failure 2 'out of memory'"]

  - id: xid-of-no-consequence
    event: xid
    when: remedy == "none" and not one_of(code, 63, 92, 154)
    role: harmless
    summary: 'The driver reports Xid {code} for {which_gpu(event)}: {meaning}. That stops no job.'
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 121, C2C error', 'NVRM: Xid (PCI:0000:3b:00): 145, RLW_SRC_TRACK Nonfatal XC0 i0 Link 00']
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 145, RLW_SRC_TRACK Fatal XC0 i0 Link 00']

  - id: xid-not-in-catalogue
    cause: unknown
    event: xid
    when: meaning == "" and matches(text, "NVRM")
    fallback: true
    role: follow-on
    confidence: possible
    summary: The driver reports Xid {code} for {which_gpu(event)}, which cutriage does not know.
    fixes: Look it up at docs.nvidia.com/deploy/xid-errors.
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 250, pid=7']
      no_match: ['committed XID 250']

  - id: corrected-errors
    event: xid
    when: code == 92
    role: harmless
    summary: '{which_gpu(event)} has many corrected memory errors (Xid 92). Jobs go on, but tell its administrator.'
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 92, High single-bit ECC error rate']
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 94, Contained']
