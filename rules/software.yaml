# What a job ran with. No rule judges it: cutriage compare shows where two runs differ.

events:
  software:
    name: text # a library's ends with .so; the driver is libcuda.so
    version: text
    # Only from a recording:
    sort: text # library, program or package
    build_id: text
    path: text
  setting: # an environment variable that the supervisor was given, or that a log shows
    name: text
    setting: text

messages:
  - id: driver-version # nvidia-smi, PyTorch's collect_env.py, and /proc/driver/nvidia/version
    event: software
    pattern: '(?:NVIDIA-SMI \S+ +Driver Version:|^Nvidia driver version:|NVRM version: .*Kernel Module(?: for \S+)?) +(?P<version>\d+(?:\.\d+)+)'
    set: {name: libcuda.so}
    examples: {match: ['| NVIDIA-SMI 550.54.15   Driver Version: 550.54.15   CUDA Version: 12.4 |']}
  - id: nccl-version # NCCL's init.cc
    event: software
    pattern: '\bNCCL version (?P<version>\d+(?:\.\d+)+)'
    set: {name: libnccl.so}
    examples: {match: ['NCCL version 2.21.5+cuda12.4']}
  - id: cudnn-version # XLA's cuda_dnn.cc
    event: software
    pattern: '\bLoaded cuDNN version (?P<version>\d+)'
    set: {name: cudnn}
    examples: {match: ['I0000 cuda_dnn.cc:529] Loaded cuDNN version 90300']}
  - id: torch-version # collect_env.py, and transformers env
    event: software
    pattern: '^\W*(?i:(?:py)?torch version)(?: \(GPU\?\))?:? +(?P<version>\d+\.\d[\w.+]*)'
    set: {name: torch}
    examples: {match: ['PyTorch version: 2.4.0+cu121']}
  - id: python-version # the same
    event: software
    pattern: '^\W*Python version:? +(?P<version>\d+(?:\.\d+)+)'
    set: {name: python}
    examples: {match: ['Python version: 3.11.9 (main, Apr 19 2024, 16:48:06) [GCC 11.2.0]']}
  - id: nsys-version # nsys --version
    event: software
    pattern: '^NVIDIA Nsight Systems version (?P<version>\d+(?:\.\d+)+)'
    set: {name: nsys}
    examples: {match: ['NVIDIA Nsight Systems version 2024.5.1.113-245134619542v0']}
  - id: listed-package # pip freeze, and collect_env.py
    event: software
    pattern: '^(?:\[pip3?\] )?(?P<name>[a-z][a-z0-9-]*)==(?P<version>\d+\.\d[\w.+]*)$'
    examples: {match: ['[pip3] triton==3.0.0', 'numpy==1.26.4'], no_match: ['loss==nan']}
  - id: shown-variable # a shell's trace, and NCCL's param.cc
    event: setting
    pattern:
      - '^(?:\++ |\$ )?export (?P<name>[A-Z][A-Z0-9_]+)=(?P<setting>[^\s$"''`]+)$'
      - 'NCCL INFO (?P<name>NCCL_\w+) set by environment to (?P<setting>\S*[^\s.])'
    examples:
      match: ['+ export NCCL_P2P_DISABLE=1', 'n1:7:7 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.']
      no_match: ['export PATH=$HOME/bin']
