# Whose code a frame is. The first entry that matches its module, function or file decides. A frame
# of no kind is taken for the user's.

frames:
  # A signal handler that printed the stack, and the trampoline below it.
  - kind: handler
    module: '^\[vdso\]$'
    function: '^(__restore_rt|__kernel_rt_sigreturn|__kernel_sigtramp_rt64|<signal handler called>|__sigaction|killpg|(google|absl)::.*FailureSignalHandler|ucs_handle_error|.*::SignalHandle)$'
  - kind: abort
    function: >-
      ^((__GI_)?_*(raise|gsignal|abort(_hook)?|kill|pthread_kill\w*|libc_message\w*|libc_fatal|fortify_fail|assert_fail\w*|stack_chk_fail|chk_fail)|std::terminate|std::__throw_\w+|std::rethrow_exception|__cxxabiv1::\w+|__gnu_cxx::__verbose_terminate_handler|__cxa_(throw\w*|rethrow|call_terminate)|__gxx_personality_v0|_Unwind_\w+|__clang_call_terminate|google::LogMessage(Fatal)?::.*|c10::(Error::Error|detail::torch(Check|InternalAssert)Fail|cuda::c10_cuda_check_implementation)|dmlc::(StackTrace|LogMessageFatal::.*))$
  - kind: cutriage
    module: '(^|/)libcutriage[^/]*\.so'
  - kind: allocator
    module: '(^|/)lib(jemalloc|tcmalloc|mimalloc)[^/]*$'
    function: >-
      ^((__GI_)?_*(libc_)?(malloc|calloc|realloc|c?free|posix_memalign|memalign)|_int_(malloc|free\w*|realloc|memalign)|malloc_(printerr|consolidate)|sysmalloc|unlink_chunk|munmap_chunk|tcache_(get|put)\w*|operator (new|delete).*|tc_\w+|tcmalloc::.*|je_\w+)$
  - kind: start
    function: '^(_start|_*libc_start_(call_)?main\w*|start_thread|(__GI_)?_*clone3?|thread_start|execute_native_thread_routine\w*|std::thread::.*|std::__invoke\w*|call_init|_dl_(init|start\w*))$'

  - {kind: profiler, tool: nvprof, module: '(^|/)lib(cuinj|accinj)\d*\.so'}
  - {kind: profiler, tool: nsys, module: '(^|/)libToolsInjection', function: '^(NSYS_|QuadD\w*::)'}
  - {kind: profiler, tool: ncu, module: '(^|/)lib(cuda-injection|InterceptorInjectionTarget|TreeLauncherTarget)'}
  - {kind: profiler, tool: compute-sanitizer, module: '(^|/)libsanitizer-(collection|public)'}
  # In libcupti_static.a, the inner functions are named like _nv012345cupti.
  - {kind: profiler, tool: CUPTI, module: '(^|/)lib(cupti|nvperf|pcsamplingutil)[^/]*$', function: '^(cupti([A-Z]|::)|libcupti_|_nv\d+cupti|NVP[AW]_)'}
  - {kind: profiler, tool: DCGM, module: '(^|/)libdcgmmoduleprofiling'}
  - {kind: profiler, tool: Proton, module: '(^|/)libproton\.so', function: '^proton::', file: '/triton/profiler/profile\.py$'}
  - {kind: profiler, tool: TAU, function: '^Tau_cupti_'}
  - {kind: profiler, tool: Score-P, function: '^scorep_cupti'}
  - {kind: profiler, tool: HPCToolkit, function: '^hpcrun_'}
  - {kind: profiler, tool: "the framework's profiler", function: '^(onnxruntime::profiling|mxnet::profiler|(paddle::platform|phi)::CudaTracer)::'}
  - {kind: profiler, tool: NVBit, function: '(?i)^nvbit'}
  - kind: profiler
    tool: PyTorch's profiler
    function: '^(libkineto|torch::(autograd::)?profiler)::'
    file: '(^|/)torch/(autograd/profiler(_util|_legacy)?|profiler/(profiler|_memory_profiler|_cuspy/[\w/]+)|cuda/profiler)\.py$'
  - kind: profiler
    tool: TensorFlow's profiler
    function: '^(tensorflow|tsl|xla)::(profiler::|.*(Cupti|DeviceTracer|ProfilerSession))'
    file: '/tensorflow/python/(profiler/profiler_v2|eager/profiler)\.py$'
  - {kind: profiler, tool: injected profiler, variable: CUDA_INJECTION64_PATH}

  - kind: driver
    module: '(^|/)lib(cuda\.so|nvidia-)[^/]*$'
    function: '^cu[A-Z]\w+$'
  - kind: runtime
    module: '(^|/)libcudart[^/]*$'
    function: '^(cuda[A-Z]\w+|cudart::.*|_*cudart\d+|libcudart_static_\w+|__cuda[A-Z]\w+)$'
  - kind: libc
    module: '(^|/)(lib(c|m|pthread|dl|rt|gcc_s|stdc\+\+|c\+\+|c\+\+abi)[.-][^/]*|ld(-linux|64)[^/]*|linux-vdso[^/]*)$'
    # With glibc's debug files, gdb gives a source file in place of the module.
    function: '^(std|__gnu_cxx)::|^(__GI_)?_*(futex_\w*wait\w*|do_futex_wait|lll_\w+|pthread_(mutex|cond|rwlock|spin)_\w+|(new_)?sem_\w*wait\w*)(@.*)?$'
  - kind: interpreter
    module: '(^|/)(lib)?(python[\d.]*[dmt]?|ffi)(\.so[\d.]*)?$'
    function: '^(_?Py[A-Z_]\w+|pymain_\w+|ffi_call\w*)$'
  - kind: library
    module: '/((site|dist)-packages|lib-dynload)/|(^|/)libcu(blas|dnn|fft|solver|sparse|rand)[^/]*\.so'
    file: '[/\\](site|dist)-packages[/\\]|/lib(64)?/python[\d.]+/|\\[Ll]ib\\|^<(frozen |__array_function__|eval_with_key|decorator-gen|attrs generated)|/cutriage_(ipykernel_launcher|notebook)\.py$|/torchinductor_|/[a-z2-7]{2}/c[a-z2-7]{51}\.py$|/__autograph_generated'
