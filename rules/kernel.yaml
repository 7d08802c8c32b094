causes:
  kernel.illegal-address: A kernel read or wrote memory that is not its own.

rules:
  - id: illegal-address
    cause: kernel.illegal-address
    event: cuda_error
    when: error == "illegal-address"
    role: primary
    confidence: certain
    summary: A kernel accessed memory that is not its own{reported_by}{in_site}.
    evidence: Kernels run asynchronously, so the call that reports the error is seldom the one that caused it.
    fixes:
      - Rerun with CUDA_LAUNCH_BLOCKING=1, which makes the launch of the bad kernel report the error.
      - Run it under compute-sanitizer, which names the kernel and the access.
    examples:
      match:
        - events: [{kind: cuda_error, code: 700}]
        - events: [{kind: cuda_error, code: 77, runtime_version: 8000}]
      no_match:
        - events: [{kind: cuda_error, code: 2}]
