# What NVML saw change, during a recorded job, on a GPU that the job used. hardware.yaml has the causes.

events:
  gpu_trouble: # its process is one that used the GPU
    what: text # xid, lost, ecc, rows or remap-failed
    code: number # of an Xid
    uuid: text
    change: text # in words
    meaning: text = xid_catalogue[code] and xid_catalogue[code][1] or ""
    remedy: text = xid_catalogue[code] and xid_catalogue[code][2] or ""
    # The part of the hardware that it blames. A program's own bug gives 13, 31, 43 and the other Xids that need
    # only a rerun, and can give 109, 137 and 155. NVML leaves out the text that tells what 154 asks for.
    part: >-
      text = (one_of(what, "ecc", "rows", "remap-failed") or one_of(code, 48, 64, 94, 95, 140, 171, 172)) and "memory" or
        one_of(code, 109, 137, 154, 155) and "" or remedy == "link" and "link" or
        (what == "lost" or xid_remedies[remedy] ~= nil) and "gpu" or ""
    # The job worked on for long after it. A count has no time, unless an Xid came with it.
    is_stale: >-
      flag = seen_at < first_gpu_error.seen_at - 120 or seen_at < first("job").seen_at - 3600 or
        what ~= "xid" and part == "memory" and last("gpu_trouble", function(x) return x.uuid == uuid and x.what == "xid" and x.part == part end).is_stale
    explains: flag = part ~= "" and failed_like_hardware and not is_stale

define:
  # Those that a sick GPU gives. A failed assertion, a refused launch and a full GPU are the job's own.
  first_gpu_error: >-
    first("cuda_error", function(e)
      return e.unresolved and not e.warned and one_of(e.error, "illegal-address", "misaligned", "launch-failed", "launch-timeout",
        "ecc", "nvlink", "unknown", "other", "no-device", "device-busy", "")
    end)
  failed_like_hardware: >-
    not job_succeeded and not seen("kernel_assertion") and
    (first_gpu_error.exists or hung or seen("gpu_fault", function(f) return f.error ~= "assert" end) or
     seen("library_error", function(e) return e.raised end) or seen("crash", function(c) return c.in_cuda end) or
     first_of({"collective_timeout", "nccl_error", "gpu-lost"}).exists)
  sick_gpu: first("gpu_trouble", function(t) return t.explains end)

shared:
  since-the-start: &since-the-start
    - when: what == "xid"
      text: Xid {code} stands for {meaning}.
    - when: what ~= "xid"
      text: That changed between the job's start and its failure.
  exclude-it: &exclude-it
    - when: scheduler == "slurm"
      text: Resume from the last checkpoint on another node, with sbatch --exclude={either(host, "NODE")}.
    - when: scheduler ~= "slurm"
      text: Resume from the last checkpoint on another GPU or machine, and leave out {which_gpu(event)}.

rules:
  - id: nvml-saw-memory-error
    cause: hardware.ecc
    event: gpu_trouble
    when: explains and part == "memory"
    role: primary
    confidence: likely
    retry: true
    summary: The memory of {which_gpu(event)} had an uncorrectable error during the job.
    evidence: *since-the-start
    fixes:
      - *exclude-it
      - when: seen("gpu_trouble", function(t) return t.what == "remap-failed" or t.code == 64 end)
        text: The GPU could not remap the bad row. Have an administrator run its vendor's diagnostics, since it may need replacing.
      - Have an administrator look at nvidia-smi -q -d ECC,ROW_REMAPPER and reset the GPU. If it recurs, the GPU needs replacing.
    examples:
      match:
        - events: [{kind: cuda_error, code: 719}, {kind: gpu_trouble, what: ecc, uuid: GPU-1, host: n7}]
          verdict: hardware.ecc
          says: GPU-1 of n7
      no_match:
        - events: [{kind: cuda_error, code: 2}, {kind: gpu_trouble, what: ecc}]
        - events: [{kind: cuda_error, code: 700, seen_at: 900}, {kind: gpu_trouble, what: xid, code: 94, seen_at: 100}, {kind: gpu_trouble, what: ecc}]

  - id: nvml-saw-gpu-fail
    cause: hardware.lost
    event: gpu_trouble
    when: explains and part == "gpu"
    role: primary
    confidence: likely
    retry: true
    summary: >-
      {what == "lost" and "The driver lost " .. which_gpu(event) .. " during the job" or
      "The driver reported Xid " .. number(code) .. " for " .. which_gpu(event) .. " during the job: " .. meaning}.
    fixes:
      - *exclude-it
      - Have an administrator {xid_remedies[remedy] or xid_remedies.reboot}.
    examples:
      match:
        - {events: [{kind: cuda_error, code: 700}, {kind: gpu_trouble, what: xid, code: 79}], verdict: hardware.lost}
        - events: [{kind: collective_timeout}, {kind: gpu_trouble, what: lost}]
      no_match:
        - {events: [{kind: cuda_error, code: 700}, {kind: gpu_trouble, what: xid, code: 31}], verdict: kernel.illegal-address}
        - events: [{kind: cuda_error, code: 719}, {kind: gpu_trouble, what: xid, code: 43}]

  # NVML does not say whether a link's error was fatal.
  - id: nvml-saw-link-error
    cause: hardware.nvlink
    event: gpu_trouble
    when: explains and part == "link"
    role: primary
    confidence: possible
    retry: true
    summary: An NVLink of {which_gpu(event)} had an error during the job (Xid {code}).
    fixes:
      - *exclude-it
      - Have an administrator check nvidia-smi nvlink -e and the fabric manager's log, and reset the GPUs.
    examples:
      match: [{events: [{kind: collective_timeout}, {kind: gpu_trouble, what: xid, code: 74}]}]
      no_match: [{events: [{kind: cuda_error, code: 700}, {kind: gpu_trouble, what: xid, code: 137}]}]

  - id: nvml-saw-other-trouble
    event: gpu_trouble
    when: part ~= "" and not explains
    role: harmless
    summary: >-
      During the job, {which_gpu(event)} {change}{meaning == "" and "" or " (" .. meaning .. ")"}.
      Nothing links that to how the job ended, but tell its administrator.
    examples:
      match: [{events: [{kind: gpu_trouble, what: ecc}]}]
      no_match: [{events: [{kind: gpu_trouble, what: xid, code: 13}]}]
