# What frameworks raise after a check of their own, before CUDA or NCCL can fail. Each rule has its own pattern, so
# the failure keeps the signature of its exception. An error of CUDA's in the same text says more, and outweighs these.

define:
  refuses_nan: |
    function(event)
      if matches(event.text, "terminating training") then return not went_on(event, 3) end
      return event.raised and (not matches(event.text, "invalid values") or matches(event.carrier.whole_message, [[\bnan\b]]))
    end

rules:
  - id: framework-sees-no-gpu
    cause: setup.no-device
    pattern:
      - '\b0 active drivers \(\[\]\)' # triton/runtime/driver.py
      - 'Cannot access accelerator device when none is available' # libtorch_cpu.so
      - 'cuda driver can.t be loaded, is cuda enabled' # torch/cuda/__init__.py
      - 'CUDA driver library could not be loaded' # PyTorch 2.16
      - 'ValueError: Cuda is not available' # the same
      - 'CUDAAccelerator. can not run on your system' # Lightning's accelerator_connector.py
      - 'there are no visible CUDA devices on this machine' # Lightning's accelerators/cuda.py
      - 'No GPU or Intel XPU found' # Accelerate's utils/bnb.py
      - 'Unable to proceed, no GPU resources available' # DeepSpeed's launcher/runner.py
      - 'no supported devices found for platform CUDA' # JAX's CUDA plugin
      - 'CudaSupportError: Error at driver init' # Numba's driver.py
      - 'NVML Shared Library Not Found' # pynvml
    when: raised
    role: symptom
    confidence: likely
    summary: The framework found no GPU that it can use{at_site}.
    fixes:
      - Check that nvidia-smi lists a GPU here, and that CUDA_VISIBLE_DEVICES does not hide it.
      - '{on_slurm and "Ask Slurm for one: #SBATCH --gpus=1." or "In a container, pass the GPU in with --gpus all."}'
      - If the GPU is there, check that the framework is a build for CUDA, and not for the CPU only.
    examples:
      match:
        - {log: 'RuntimeError: 0 active drivers ([]). There should only be one.', verdict: setup.no-device}
        - 'RuntimeError: Cannot access accelerator device when none is available.'
        - "RuntimeError: cuda driver can't be loaded, is cuda enabled?"
        - 'RuntimeError: CUDA driver library could not be loaded: not found'
        - {log: 'ValueError: Cuda is not available.', verdict: setup.no-device}
        - 'MisconfigurationException: `CUDAAccelerator` can not run on your system since the accelerator is not available.'
        - 'ValueError: You requested to find 2 devices but there are no visible CUDA devices on this machine.'
        - 'RuntimeError: No GPU or Intel XPU found. A GPU or Intel XPU is needed for quantization.'
        - 'RuntimeError: Unable to proceed, no GPU resources available'
        - "RuntimeError: Unable to initialize backend 'cuda': INTERNAL: no supported devices found for platform CUDA"
        - 'numba.cuda.cudadrv.error.CudaSupportError: Error at driver init:'
        - |
          Traceback (most recent call last):
            File "train.py", line 9, in <module>
          pynvml.NVMLError_LibraryNotFound: NVML Shared Library Not Found
      no_match:
        - 'WARNING: Failed to import Triton kernels: 0 active drivers ([]). There should only be one.'
        - "UserWarning: Can't initialize NVML: NVML Shared Library Not Found"

  - id: too-few-gpus
    cause: setup.no-device
    pattern:
      - 'is out of range\. Please use a device index less than' # torch/distributed/distributed_c10d.py
      - 'device \d+ is not visible \(CUDA_VISIBLE_DEVICES' # torch/cuda/__init__.py
      - 'local_rank \d+ exceeds available GPUs' # torchrun
      - 'You requested to find \d+ devices but this machine only has' # Lightning's accelerators/cuda.py
      # vLLM
      - 'World size \(\d+\) is larger than the number of available GPUs'
      - 'local_rank \d+ is out of bounds for'
      - 'Cannot provide a placement group requiring \d+ GPUs'
    when: raised
    confidence: likely
    summary: The job asked for more GPUs than it has{at_site}.
    fixes:
      - Start no more ranks on a node than it has GPUs. Under vLLM, lower --tensor-parallel-size.
      - '{on_slurm and "Ask Slurm for more, with #SBATCH --gpus-per-node." or "Check that CUDA_VISIBLE_DEVICES or the container does not hide some."}'
    examples:
      match:
        - {log: 'ValueError: device_id cuda:3 is out of range. Please use a device index less than the number of accelerators available: 2.', verdict: setup.no-device}
        - 'RuntimeError: device 2 is not visible (CUDA_VISIBLE_DEVICES=0,1)'
        - 'ValueError: local_rank 2 exceeds available GPUs in CUDA_VISIBLE_DEVICES=0,1'
        - 'ValueError: You requested to find 4 devices but this machine only has 2 GPUs.'
        - 'ValueError: World size (4) is larger than the number of available GPUs (2) in this node.'
        - 'AssertionError: local_rank 2 is out of bounds for 2 devices'
        - 'ValueError: Cannot provide a placement group requiring 4 GPUs within 1800 seconds.'
      no_match: ['IndexError: index 2 is out of bounds for dimension 0 with size 2']

  - id: feature-needs-newer-gpu
    cause: setup.arch-mismatch
    pattern: # Transformers, Triton, PyTorch, JAX, vLLM, FlashInfer and DeepSpeed
      - 'requires (?:an? |NVIDIA )?(?:SM ?\d\d|Ampere|Hopper|Blackwell)'
      - 'requires (?:a GPU with at least|GPUs with sm\d|compute capability)'
      - 'is only supported on Ampere architectures'
      - 'Unsupported compute capability: \d'
    unless: '(?i)b?float16|\b(?:bf|fp)16|FP8' # fp16.yaml has those
    when: raised
    role: symptom
    confidence: likely
    summary: Something that the job uses needs another generation of GPU{in_site}{colon(gist(text))}
    fixes:
      - Turn that feature off, or choose another back end for it.
      - Or use a GPU that has it. nvidia-smi --query-gpu=compute_cap --format=csv shows what this one is.
    examples:
      match:
        - {log: 'ValueError: --tf32 requires Ampere or a newer GPU arch, cuda>=11 and torch>=1.7', verdict: setup.arch-mismatch}
        - 'ValueError: num_ctas > 1 requires NVIDIA SM90+ (Hopper). Current target is sm_80.'
        - 'NotImplementedError: Packed layout requires a GPU with at least Hopper architecture.'
        - 'RuntimeError: FlashInfer requires GPUs with sm75 or higher'
        - 'ValueError: WF6AF16 quantization is only supported on Ampere architectures'
        - 'ValueError: Unsupported compute capability: 7. Supported: 8.x, 9.x, 10.x, 11.x, 12.x'
      no_match: ['SKIPPED [2] test_attention.py:9: requires SM90', 'WARNING: FlashAttention 3 requires Hopper; using FlashAttention 2']

  - id: refused-during-capture
    cause: kernel.graph-capture
    pattern: # libtorch_cuda.so, libtorch_cpu.so and torch/optim; the last two also in vLLM, Megatron and Triton
      - 'CUDA graphs must be captured on a non-default stream'
      - 'graph capture of step\(\) for an instance of'
      - 'RNG op during graph capture but'
      - '[Dd]uring CUDA graph capture'
      - '(?:inside|before|does not support) CUDA graph capture'
      - 'Offset increment outside graph capture' # PyTorch's CUDAGeneratorImpl.cpp
    unless: 'out of memory|OOM'
    when: raised
    role: symptom
    confidence: likely
    summary: The framework refused a call because a CUDA graph was being captured{at_site}{colon(gist(text))}
    fixes:
      - when: matches(text, "non-default stream")
        text: Capture with torch.cuda.graph, which switches to a stream of its own.
      - when: matches(text, "capturable")
        text: Make the optimizer with capturable=True.
      - Move that call out of the captured part, and run the step once before the capture.
      - '{framework == "vllm" and "To run without graphs, pass --enforce-eager." or "Run without CUDA graphs, to see that the job is otherwise sound."}'
    examples:
      match:
        - 'RuntimeError: CUDA graphs must be captured on a non-default stream.'
        - {log: "RuntimeError: Attempting CUDA graph capture of step() for an instance of Adam but param_groups' capturable is False.", says: capturable=True}
        - 'RuntimeError: RNG op during graph capture but could not find the CUDAGraph object.'
        - {log: 'RuntimeError: Cannot copy between CPU and CUDA tensors during CUDA graph capture', verdict: kernel.graph-capture}
        - 'RuntimeError: autotuning cannot start inside CUDA graph capture'
        - 'RuntimeError: Offset increment outside graph capture encountered unexpectedly.'
      no_match: ['INFO: Memory used during CUDA graph capture: 0.5 GiB']

  - id: stream-lacks-library
    cause: kernel.library
    pattern: # TensorFlow's libraries, and JAX's CUDA plugin
      - 'No (?:BLAS|Blas|DNN) (?:support )?(?:for|in) stream'
      - 'Failed to initialize (?:BLAS|DNN) support'
    when: raised
    role: symptom
    confidence: possible
    summary: '{matches(text, "DNN") and "cuDNN" or "cuBLAS"} could not start{in_site}, and nothing before it says why.'
    fixes:
      - It needs GPU memory outside the framework's pool. Set TF_FORCE_GPU_ALLOW_GROWTH=true, or for JAX lower XLA_CLIENT_MEM_FRACTION.
      - Unset LD_LIBRARY_PATH, in case it brings in another version of the library.
    examples:
      match:
        - {log: 'InternalError: No BLAS support in stream.', verdict: kernel.library}
        - 'jax.errors.JaxRuntimeError: INTERNAL: Failed to initialize DNN support for CuDnnThunk'
      no_match: ['Built with DNN support']

  - id: framework-finds-no-room
    cause: gpu-oom
    pattern:
      - 'No executable batch size found, reached zero' # Accelerate's utils/memory.py
      - 'Insufficient memory to allocate KV-caches' # DeepSpeed
      - 'Not enough memory for the (?:cache|sizing probe).* Lower .max_batch_tokens' # Transformers' continuous batching
      - 'Out of memory while warming up' # vLLM
      - 'byte size of input/output arguments \(\d+\) exceeds the base limit' # JAX's CUDA plugin
    when: raised and not seen("device_oom")
    confidence: likely
    summary: The framework found too little memory on the GPU{in_site}{colon(gist(text))}
    fixes:
      - See with nvidia-smi whether another process holds the GPU's memory.
      - Use shorter sequences, a smaller or quantized model, or more GPUs.
    examples:
      match:
        - {log: 'RuntimeError: No executable batch size found, reached zero.', verdict: gpu-oom}
        - 'ValueError: Insufficient memory to allocate KV-caches. Required: 9.0 GB, Available: 2.0 GB'
        - log: 'MemoryError: Not enough memory for the cache: 20 MB are available but a batch of 256 tokens already needs 90 MB. Lower `max_batch_tokens`'
          verdict: gpu-oom
        - 'RuntimeError: Out of memory while warming up the pooler (task=embed) with 256 dummy requests.'
        - 'jax.errors.JaxRuntimeError: The byte size of input/output arguments (9000) exceeds the base limit (6000).'
      no_match: ['Batch size 64 failed, trying batch size 32']

  - id: nan-refused-in-half-precision
    cause: fp16.overflow
    pattern:
      - 'for gradients from .parameters. is non-finite' # torch/nn/utils/clip_grad.py
      - 'Compiled Autograd returned NaN gradients' # torch/_dynamo
      - 'to satisfy the constraint .* but found invalid values' # torch/distributions, which then prints them
      - 'DebugUnderflowOverflow: inf/nan detected' # Transformers
      - 'Detected NaN or Inf in wgrad' # Megatron
      - 'FloatingPointError: invalid value \((?:nan|inf)\) encountered in' # JAX's debug_nans and debug_infs
      - ' : Tensor had (?:Inf|[-+]Inf|Inf and NaN) values' # TensorFlow's check_numerics
      - 'Batch \d+: Invalid loss, terminating training' # Keras' TerminateOnNaN
      - 'Loss became infinite or NaN at' # Detectron2's train_loop.py
      - 'Nan in summary histogram for: ' # TensorFlow's summary ops
      - 'ValueError: matrix contains invalid numeric entries' # SciPy's linear_sum_assignment, which DETR's loss calls
    when: uses_half and refuses_nan(event)
    role: symptom
    confidence: likely
    summary: The job stopped on a value that is NaN or infinite{in_site}, and it uses half precision.
    cite: ['first_of({"half_precision", "loss_scale", "scale_cut"})']
    fixes:
      - Train in bf16, which has the range of fp32, if the GPU is Ampere or later.
      - If it also diverges in fp32, precision is not the cause. Lower the learning rate, clip gradients, and check the data for NaN.
    examples:
      match: [{log: "Using 16bit Automatic Mixed Precision (AMP)\nFloatingPointError: Loss became infinite or NaN at iteration=9!", verdict: fp16.overflow}]
      no_match: ['FloatingPointError: Loss became infinite or NaN at iteration=9!']

  - id: nan-refused
    cause: app.nan
    event: nan-refused-in-half-precision
    when: refuses_nan(event)
    role: symptom
    confidence: likely
    summary: The job stopped on a value that is NaN or infinite{in_site}. The log does not show fp16.
    fixes:
      - If the job does use fp16, try bf16 or fp32 first.
      - Lower the learning rate, clip gradients, and check the data for NaN.
    examples:
      match:
        - {log: 'RuntimeError: The total norm of order 2.0 for gradients from `parameters` is non-finite, so it cannot be clipped.', verdict: app.nan}
        - 'RuntimeError: Compiled Autograd returned NaN gradients for parameters: weight.'
        - log: |
            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            ValueError: Expected parameter loc of distribution Normal to satisfy the constraint Real(), but found invalid values:
            tensor([nan, nan])
          verdict: app.nan
        - 'ValueError: DebugUnderflowOverflow: inf/nan detected, aborting as there is no point running further.'
        - 'ValueError: [Megatron-FSDP](check_for_nan_in_grad=True) Detected NaN or Inf in wgrad: weight'
        - 'FloatingPointError: invalid value (nan) encountered in mul'
        - 'InvalidArgumentError: logits : Tensor had Inf values'
        - 'Batch 9: Invalid loss, terminating training'
        - 'InvalidArgumentError: Nan in summary histogram for: dense/kernel'
        - 'ValueError: matrix contains invalid numeric entries'
      no_match:
        - |
          Traceback (most recent call last):
            File "train.py", line 9, in <module>
          ValueError: Expected parameter scale of distribution Normal to satisfy the constraint GreaterThan(0.0), but found invalid values:
          tensor([-1.])
        - "Batch 9: Invalid loss, terminating training\nstep 1 loss 0.5\nstep 2 loss 0.4\nstep 3 loss 0.3"
