# CUPTI's results, as its clients print them and as the injector records them.

events:
  cupti_error:
    code: number
    error: text = either(cupti_errors[code], "")
    trouble: text = choose(error, cupti_troubles) # as for a profiler_error
    tool: text = client_of(frames)

define:
  # From cupti_result.h. tests/e2e/test_profiler_logs.py holds this table to the toolkit's header.
  cupti_errors: |
    {[1] = "INVALID_PARAMETER", [2] = "INVALID_DEVICE", [3] = "INVALID_CONTEXT", [4] = "INVALID_EVENT_DOMAIN_ID",
     [5] = "INVALID_EVENT_ID", [6] = "INVALID_EVENT_NAME", [7] = "INVALID_OPERATION", [8] = "OUT_OF_MEMORY",
     [9] = "HARDWARE", [10] = "PARAMETER_SIZE_NOT_SUFFICIENT", [11] = "API_NOT_IMPLEMENTED", [12] = "MAX_LIMIT_REACHED",
     [13] = "NOT_READY", [14] = "NOT_COMPATIBLE", [15] = "NOT_INITIALIZED", [16] = "INVALID_METRIC_ID",
     [17] = "INVALID_METRIC_NAME", [18] = "QUEUE_EMPTY", [19] = "INVALID_HANDLE", [20] = "INVALID_STREAM",
     [21] = "INVALID_KIND", [22] = "INVALID_EVENT_VALUE", [23] = "DISABLED", [24] = "INVALID_MODULE",
     [25] = "INVALID_METRIC_VALUE", [26] = "HARDWARE_BUSY", [27] = "NOT_SUPPORTED", [28] = "UM_PROFILING_NOT_SUPPORTED",
     [29] = "UM_PROFILING_NOT_SUPPORTED_ON_DEVICE", [30] = "UM_PROFILING_NOT_SUPPORTED_ON_NON_P2P_DEVICES",
     [31] = "UM_PROFILING_NOT_SUPPORTED_WITH_MPS", [32] = "CDP_TRACING_NOT_SUPPORTED",
     [33] = "VIRTUALIZED_DEVICE_NOT_SUPPORTED", [34] = "CUDA_COMPILER_NOT_COMPATIBLE", [35] = "INSUFFICIENT_PRIVILEGES",
     [36] = "OLD_PROFILER_API_INITIALIZED", [37] = "OPENACC_UNDEFINED_ROUTINE", [38] = "LEGACY_PROFILER_NOT_SUPPORTED",
     [39] = "MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED", [40] = "VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES",
     [41] = "CONFIDENTIAL_COMPUTING_NOT_SUPPORTED", [42] = "CMP_DEVICE_NOT_SUPPORTED",
     [43] = "MIG_DEVICE_NOT_SUPPORTED", [44] = "SLI_DEVICE_NOT_SUPPORTED", [45] = "WSL_DEVICE_NOT_SUPPORTED",
     [46] = "INVALID_CHIP_NAME", [47] = "HES_TRACE_NOT_SUPPORTED_ON_MPS", [999] = "UNKNOWN"}
  cupti_troubles: |
    {{"PRIVILEGES", "permission"}, {"MULTIPLE_SUBS|HARDWARE_BUSY|OLD_PROFILER|MAX_LIMIT", "conflict"},
     {"NOT_SUPPORTED|NOT_COMPATIBLE|NOT_IMPLEMENTED|INVALID_DEVICE|INVALID_CHIP", "unsupported"}}

messages:
  # cuptiGetResultString; the number as Kineto, Proton, XLA, nsys and nvprof print it, and as programs do that check a
  # call. Kineto also logs CUPTI's version as "CUPTI: 26", and MAX_LIMIT_REACHED is how a buffer of records ends.
  - id: cupti-error
    event: cupti_error
    pattern:
      - 'CUPTI_ERROR_(?P<error>[A-Z0-9_]+)'
      - '\bcupti[A-Z]\w+.*(?:\) = |(?i:error|returned|status|code)[ :=]+)(?P<code>[1-9]\d{0,2})\b'
      - '(?i:cupti (?:call )?(?:error|failure|status|result))(?i: code)?[ :=(]+(?P<code>[1-9]\d{0,2})\b'
      - '\bCUPTI: (?P<code>[1-9]\d{0,2})(?:$|[^.\d]|\.(?:\s|$))'
      - 'CUptiResult ?[=:] ?(?P<code>[1-9]\d{0,2})\b'
      - 'Internal profiling error \d+:(?P<code>3[59])\b'
    unless: 'If you see CUPTI_ERROR|ignored due to a previous error|[Vv]ersions?\b.*CUPTI: |[Ff]alling back|per-thread activity buffer|activity HW trace|GetNextRecord.*MAX_LIMIT|JAX was unable to load'
    examples:
      match:
        - 'function cuptiSubscribe(&s, f, 0) failed with error CUPTI_ERROR_NOT_INITIALIZED (15)'
        - 'Failed to execute cuptiSubscribe with error 39'
        - 'cuptiSubscribe(&s, f, 0) = 39'
        - 'cuptiActivityEnable returned 35'
        - 'cuptiFinalize: status 7'
        - 'cuptiSubscribe failed, code=39'
        - 'CUPTI error: 35'
        - 'CUPTI call error: 15'
        - 'HES data collection failed due to cupti error 27.'
        - 'CUPTI failure 39'
        - 'CUPTI status = 39'
        - 'CUPTI result code 39'
        - 'CUPTI: 39'
        - 'CUptiResult=39'
        - '==12== Error: Internal profiling error 4047:35.'
      no_match:
        - 'CUDA versions. CUPTI: 26; Runtime: 12080; Driver: 12080'
        - 'CUPTI: 12.8'
        - 'CUPTI failed to enable HES trace. Falling back to legacy (software instrumentation) tracing. CUptiResult=27'
        - 'Fail to use per-thread activity buffer, cupti trace overhead may be big. CUPTI ERROR CODE:1'
