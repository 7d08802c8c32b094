# Compiling at run time without a compiler, a header or a library. everyday.yaml says what a sign is.

causes:
  setup.toolchain: Compiling at run time lacks its compiler, its headers or libcuda.so.

rules:
  - id: toolchain-missing
    cause: setup.toolchain
    pattern:
      # Triton's runtime/build.py, backends/nvidia/driver.py and knobs.py
      - 'Failed to find C compiler'
      - 'libcuda\.so cannot found'
      - 'RuntimeError: Cannot find ptxas'
      # PyTorch's _inductor/exc.py, _inductor/cpp_builder.py and utils/cpp_extension.py
      - 'No working C\+\+ compiler found'
      - 'Compiler: \S+ is not found'
      - 'Ninja is required to load C\+\+ extensions'
      - 'CUDA_HOME environment variable is not set'
      - 'CUDA_HOME does not exist' # DeepSpeed's op_builder/builder.py
      # The strings of JAX's CUDA plugin
      - 'libdevice not found at'
      - 'Couldn.t (?:find a suitable version of|get) ptxas'
      - 'No PTX compilation provider is available'
      - 'Failed to launch ptxas'
      # GCC, ld, the shell, Python's subprocess, and CUDA's crt/host_config.h
      - 'fatal error: (?:Python|stdlib|stdio|cuda\w*|cublas_v2|cusparse)\.h: No such file'
      - 'cannot find -lcuda\b'
      - 'cannot execute .cc1plus'
      - '\bnvcc: (?:command )?not found'
      - 'No such file or directory: .(?:\S*/)?nvcc.$'
      - 'error.*unsupported GNU version'
      # Other headers and libraries of the toolkit
      - 'fatal error: (?:cu(?:blas|dnn|fft|rand|solver|sparse)\w*\.h|nv/target|crt/host_\w+\.h): No such file'
      - 'cannot find -lcu(?:dart|blas|rand|dnn)\b'
      # Inductor's exc.py, FlashInfer's cpp_ext.py, DeepSpeed's builder.py, and Python's subprocess
      - 'Cannot find a working triton installation'
      - 'Could not find nvcc and default cuda_home'
      - 'due to ninja not being installed'
      - 'No such file or directory: .(?:ninja|gcc|g\+\+|ptxas).$'
      - 'Command .\[.which., .c\+\+.\]. returned non-zero'
      # PyTorch's cpp_extension.py and Inductor, and vLLM
      - 'nvcc (?:not found at|is required to build)'
      - 'RuntimeError: ptxas not found'
      - 'than the m(?:ax|in)imum required version by CUDA' # PyTorch's cpp_extension.py
      - 'libNVVM cannot be found' # Numba's nvvm.py
    event: [python_error, exit_status]
    let:
      sign: sign_for(event, "toolchain-missing")
      words: sign.text
      # What is missing, and how to get it.
      need: >-
        choose(words, {
          {"Python\\.h", {"Python's header Python.h", "Install the headers of this Python: python3-dev on Debian, python3-devel on RHEL. A conda or uv Python has them."}},
          {"-lcuda\\b|libcuda\\.so", {"libcuda.so", "Add the folder with the driver's libcuda.so, or the toolkit's lib64/stubs, to LIBRARY_PATH. For Triton, set TRITON_LIBCUDA_PATH. In a container, run ldconfig."}},
          {"libdevice", {"CUDA's libdevice", "Install the nvidia-cuda-nvcc package for your CUDA version, or set XLA_FLAGS=--xla_gpu_cuda_data_dir to the folder that holds nvvm/libdevice."}},
          {"(?i)ptxas|PTX compilation", {"ptxas", "Install the nvidia-cuda-nvcc package for your CUDA version, or put the toolkit's bin folder on PATH."}},
          {"CUDA_HOME|nvcc|NVVM|cuda\\w*\\.h|cu[a-z]+(_\\w+)?\\.h|nv/target|crt/host|-lcu", {"the CUDA toolkit", "Install the CUDA toolkit of the framework's version, or use a -devel image, and point CUDA_HOME at it."}},
          {"working triton", {"Triton", "Install the Triton that this PyTorch requires, by reinstalling torch. On Windows, that is triton-windows."}},
          {"(?i)ninja", {"ninja", "Run pip install ninja, and put the environment's bin folder on PATH."}},
          {"minimum required", {"a GCC that nvcc supports", "Load a newer GCC, and name it in CC and CXX."}},
          {"unsupported GNU|maximum required", {"a GCC that nvcc supports", "Load an older GCC, and name it in CC and CXX."}},
          {"C compiler|: .gcc.$|stdlib\\.h|stdio\\.h", {"a C compiler with its headers", "Install GCC where the job runs (build-essential on Debian, or module load gcc), or name a compiler in CC."}},
          {"", {"a C++ compiler", "Install g++ where the job runs (build-essential on Debian, or module load gcc), or name a compiler in CXX."}}})
    # Scripts print nvcc's version for the record, and go on without it.
    when: sign.exists and (is_seen_to_fail(event) or matches(words, "fatal error|cannot find -l"))
    fallback: true
    confidence: likely
    summary: Compiling at run time failed{in_site}, because it lacks {need[1]}.
    cite: sign
    fixes:
      - '{need[2]}'
      - when: matches(words, "(?i)inductor|dynamo") or has_file(frames, "torch/_(inductor|dynamo)/")
        text: To run without torch.compile meanwhile, set TORCHDYNAMO_DISABLE=1.
    examples:
      match:
        - log: 'torch._inductor.exc.InductorError: RuntimeError: Failed to find C compiler. Please specify via CC environment variable'
          verdict: setup.toolchain
          says: [lacks a C compiler, TORCHDYNAMO_DISABLE]
        - 'RuntimeError: Cannot find ptxas'
        - 'torch._inductor.exc.InductorError: InvalidCxxCompiler: No working C++ compiler found in torch._inductor.config.cpp.cxx: (None, ''g++'')'
        - 'RuntimeError: Compiler: cl is not found.'
        - {log: 'RuntimeError: Ninja is required to load C++ extensions (pip install ninja to get it)', says: lacks ninja}
        - {log: 'AssertionError: libcuda.so cannot found!', verdict: setup.toolchain}
        - {log: 'OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.', verdict: setup.toolchain}
        - 'MissingCUDAException: CUDA_HOME does not exist, unable to compile CUDA op(s)'
        - {log: 'jax.errors.JaxRuntimeError: INTERNAL: libdevice not found at ./libdevice.10.bc', verdict: setup.toolchain}
        - "jax.errors.JaxRuntimeError: NOT_FOUND: Couldn't find a suitable version of ptxas."
        - "InternalError: Couldn't get ptxas version string"
        - 'jax.errors.JaxRuntimeError: UNAVAILABLE: No PTX compilation provider is available.'
        - 'jax.errors.JaxRuntimeError: INTERNAL: Failed to launch ptxas'
        - log: |
            /tmp/a/main.c:5:10: fatal error: Python.h: No such file or directory
            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            subprocess.CalledProcessError: Command '['/usr/bin/gcc', '/tmp/a/main.c']' returned non-zero exit status 1.
          verdict: setup.toolchain
          says: python3-dev
        - {log: '/usr/bin/ld: cannot find -lcuda: No such file or directory', says: TRITON_LIBCUDA_PATH}
        - "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory"
        - "/bin/sh: 1: /usr/local/cuda/bin/nvcc: not found\nRuntimeError: Error building extension 'fused'"
        - "FileNotFoundError: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'"
        - "host_config.h:143:2: error: #error -- unsupported GNU version!\nRuntimeError: Error building extension 'fused'"
        - 'a.cu:5:10: fatal error: curand_kernel.h: No such file or directory'
        - '/usr/bin/ld: cannot find -lcurand: No such file or directory'
        - 'RuntimeError: Cannot find a working triton installation. Either the package is not installed or it is too old.'
        - 'RuntimeError: Could not find nvcc and default cuda_home=''/usr/local/cuda'' doesn''t exist'
        - 'RuntimeError: Unable to JIT load the fused_adam op due to ninja not being installed.'
        - 'FileNotFoundError: [Errno 2] No such file or directory: ''ninja'''
        - 'subprocess.CalledProcessError: Command ''[''which'', ''c++'']'' returned non-zero exit status 1.'
        - 'FileNotFoundError: nvcc not found at ''/usr/local/cuda/bin/nvcc''. Ensure CUDA path ''/usr/local/cuda'' is correct.'
        - 'RuntimeError: ptxas not found: /env/bin/ptxas'
        - {log: "RuntimeError: The current installed version of g++ (15.1) is greater than the maximum required version by CUDA 12.4.", verdict: setup.toolchain, says: a GCC that nvcc supports}
        - {log: "numba.cuda.cudadrv.error.NvvmSupportError: libNVVM cannot be found.", verdict: setup.toolchain, says: CUDA toolkit}
      no_match:
        - 'job.sh: line 3: nvcc: command not found'
        - "job.sh: line 3: nvcc: command not found\nKeyError: 'label'"
        - '/usr/bin/ld: cannot find -lcudart_extra'
