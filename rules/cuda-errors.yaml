# CUDA's errors, whether a hook recorded the number or a program printed the text.

events:
  cuda_error:
    call: text
    code: number
    runtime_version: number # like CUDART_VERSION
    requested: bytes
    recovered: flag # the same call worked later
    error: text = (runtime_version < 10010 and old_cuda_errors[code]) or cuda_errors[code] or old_cuda_errors[code] or ""
    # Whether a recorded error can be what ended the job. Programs probe, and carry on.
    unresolved: flag = not (recovered or process_succeeded or seconds_before_end > 60)
    reported_by: text = call == "" and "" or ", as " .. call .. " reported"

define:
  cuda_errors: |
    {[1] = "invalid-value", [2] = "out-of-memory", [3] = "not-initialized", [4] = "shutting-down",
     [9] = "launch-config", [34] = "stub-driver", [35] = "old-driver", [46] = "device-busy",
     [98] = "no-kernel-image", [100] = "no-device", [101] = "invalid-device", [209] = "no-kernel-image",
     [214] = "ecc", [220] = "nvlink", [222] = "new-ptx", [226] = "ecc", [700] = "illegal-address",
     [701] = "launch-config", [702] = "launch-timeout", [710] = "assert", [714] = "launch-failed",
     [715] = "launch-failed", [716] = "misaligned", [717] = "illegal-address", [718] = "launch-failed",
     [719] = "launch-failed", [720] = "launch-config", [802] = "system-not-ready",
     [803] = "driver-mismatch", [804] = "driver-mismatch"}
  # The runtime renumbered its errors in CUDA 10.1.
  old_cuda_errors: |
    {[4] = "launch-failed", [6] = "launch-timeout", [7] = "launch-config", [8] = "no-kernel-image",
     [10] = "invalid-device", [11] = "invalid-value", [29] = "shutting-down", [38] = "no-device",
     [39] = "ecc", [48] = "no-kernel-image", [59] = "assert", [72] = "launch-failed",
     [73] = "launch-failed", [74] = "misaligned", [77] = "illegal-address", [80] = "nvlink"}
