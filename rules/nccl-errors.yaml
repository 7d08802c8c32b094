# NCCL's results, by number, name and text. dist.yaml has the rules that judge them.

events:
  nccl_error:
    code: number
    words: text # its name or its text, as printed
    result: text = nccl_result(code, words)
    signed_by_line: flag = not matches(result, "System|Internal")

define:
  # ncclResult_t in nccl.h, with the start of what ncclGetErrorString gives.
  nccl_results: |
    {{1, "ncclUnhandledCudaError", "unhandled cuda error"},
     {2, "ncclSystemError", "unhandled system error"},
     {3, "ncclInternalError", "internal error"},
     {4, "ncclInvalidArgument", "invalid argument"},
     {5, "ncclInvalidUsage", "invalid usage"},
     {6, "ncclRemoteError", "remote process exited"},
     {7, "ncclInProgress", "NCCL operation in progress"},
     {8, "ncclTimeout", "timeout"}}
  nccl_result: |
    function(code, words)
      for _, row in ipairs(nccl_results) do
        if code == row[1] or words == row[2] or words == row[3] then return row[2] end
      end
      return matches(words, "^[Ii]nternal") and "ncclInternalError" or ""
    end

messages:
  - id: nccl-result
    event: nccl_error
    pattern:
      - '(?P<words>nccl(?:UnhandledCuda|System|Internal|Remote)Error|ncclInvalid(?:Usage|Argument))' # PyTorch's NCCLUtils.cpp
      - 'NCCL Error (?P<code>[1-8]): ' # torch.cuda.nccl
      - '(?:NCCL|nccl).*(?P<words>unhandled (?:system|cuda) error|invalid usage)' # ncclGetErrorString, whoever prints it
      - 'NCCL.*(?P<words>[Ii]nternal (?:error|check failed))'
      - '(?P<words>internal error) - please report this issue to the NCCL'
      - '(?P<words>invalid argument) \(run with NCCL_DEBUG'
      - '(?:NCCL error in: \S+,|nccl hit async error:) (?P<words>timeout|invalid argument|internal error)' # c10d, and c10d::nccl2
    examples:
      match:
        - 'ncclSystemError: System call (e.g. socket, malloc) or external library call failed or device error.'
        - 'RuntimeError: NCCL Error 7: NCCL operation in progress'
        - 'ncclCommInitRank failed: unhandled system error'
        - 'NCCL error: unhandled cuda error (run with NCCL_DEBUG=INFO for details)'
        - 'NCCL_ERROR_INTERNAL_ERROR: internal error'
        - 'failed: internal error - please report this issue to the NCCL developers'
        - 'failed: invalid argument (run with NCCL_DEBUG=WARN for details)'
        - 'Aborting process on rank 0 due to error - nccl hit async error: timeout'
      no_match: ['NCCL INFO NCCL_IB_TIMEOUT set by environment to 22.']
