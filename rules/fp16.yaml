causes:
  fp16.overflow: Values overflow half precision, as NaN, a collapsed loss scale or a constant that does not fit.
  fp16.unsupported-op: An operation, a library or the GPU has no support for fp16, bf16 or fp8.
  fp16.dtype-mismatch: Operands of half and of another precision are mixed.

events:
  half_precision: {} # a sign that the job uses it
  not_finite: # a loss or a gradient norm
    quantity: text
    is_norm: flag = matches(quantity, "(?i)norm")
    is_figure: flag = not raised and matches(text, [[(?i)(loss|norm)[\s:='"(\[]+(tensor\()?-?(nan|inf)\b]])
    # The lines of this kind since the last finite figure.
    streak: |
      value = (function()
        local finite = last(is_norm and "norm_report" or "loss_report", function(r) return r.source == source end)
        return all("not_finite", function(e) return e.source == source and e.is_norm == is_norm and not (e.line <= finite.line) end)
      end)()
    # Once the weights are NaN, every part of the loss is.
    is_one_part: >-
      flag = not is_norm and not matches(quantity, "(?i)^(train(ing)?_?|total_?)?loss$") and matches(text, [[(?i)loss\w*["']?[\s:='"]+\d*\.0*[1-9]\d*]])
    has_stayed: flag = streak[1] ~= nil and streak[1].line <= line and not streak[#streak].is_one_part
    length: number = sum("not_finite", "occurrences", function(e) return e.has_stayed and e.source == source and e.is_norm == is_norm end)
    # A scaler skips the steps whose gradients overflow, and a few of those are normal.
    got_past: >-
      flag = not raised and (not has_stayed or length < 3 and not (progress_after <= 1 and failure_after(event).exists and not job_succeeded) and
        (is_norm or job_succeeded and length < 2 or matches(text, "(?i)(val|eval|test)\\w*.?loss\\W+(nan|inf)") and seen("loss_report")))
    lasts: >-
      flag = is_figure and not got_past and length >= 2 and not matches(text, "(?i)(val|eval|test)\\w*.?loss\\W+(nan|inf)") or
        is_figure and not got_past and length >= 2 and matches(text, "(?i)(^|[^a-z_])(train\\w*.?)?loss\\W+(nan|inf).*loss")
    since: |
      text = (function()
        local function beside(r) return r.source == source and r.line <= line and progress - r.progress < 2 end
        local step, epoch, bar = last("step_report", beside), last("epoch_report", beside), last("step_report")
        if step.exists and not step.in_epoch then return "step " .. number(step.step) end
        -- Trainer prints the share of an epoch, and draws its bar on the other stream.
        if matches(text, "'epoch': ") and bar.step == bar.total_steps and epoch.epoch > 0 and seen("finished") then
          return "step " .. number(math.floor(bar.step * epoch.epoch / last("epoch_report").epoch + 0.5))
        end
        return epoch.exists and (step.exists and "step " .. number(step.step) .. " of " or "") .. "epoch " .. number(epoch.epoch) or "line " .. number(line)
      end)()
    became: >-
      text = "The " .. either(quantity, "output") .. (lasts and " has been NaN or infinite since " .. since or " became NaN or infinite")
  loss_scale: &scale-series
    value: number
    last_value: number
    lowest: number
    highest: number
    usual: number
    samples: number
    trend: number
    early_growth: number
    late_growth: number
    largest_step: number
  scale_cut: *scale-series # the scale after each overflow

define:
  uses_half: seen("half_precision") or seen("loss_scale") or seen("scale_cut") or matches(job_command, [[(?i)\b(fp16|float16|half|amp)\b|_fp16]])

messages:
  - id: half-precision
    event: half_precision
    pattern:
      # Settings and messages of any program
      - '(?i)\b(?:fp16|float16|amp|autocast|GradScaler|opt_level)\b'
      - '(?i)\b(?:mixed.precision|16.?bit|16-mixed|half.precision)\b'
      - '--no-half|HalfTensor|::Half'
    unless: '(?i)(?:fp16|amp|half|precision)\W+(?:false|none|no|off|0)\b'
    examples:
      match:
        - 'dtype: float16'
        - 'precision: 16-mixed'
        - 'Try --no-half'
        - 'torch.cuda.HalfTensor'
        - 'c10::Half'
      no_match:
        - 'fp16: false'
  - id: not-finite
    event: not_finite
    pattern:
      # Programs' own figures and checks
      - '(?i)(?P<quantity>\w*loss|grad.?norm|gnorm)(?: is| became| was)?[\s:=''"(\[]+(?:tensor\()?-?(?:nan|inf)\b'
      - '(?i)(?:nan|inf|non-finite)(?: or inf)? (?:detected |found |values? )?in (?:\w+ )*?(?P<quantity>loss|grad|output|input)'
      - '(?i)(?P<quantity>loss) is not finite'
      - '(?i)(?:nan|non-finite) (?P<quantity>loss)'
      # Stable Diffusion's web UI, and TensorFlow's check_numerics
      - '(?i)tensor (?:with all NaNs|had NaN values)'
      # PyTorch's multinomial and anomaly mode
      - 'probability tensor contains either'
      - 'returned nan values in its'
    unless: '(?i)(?:best|min|val\w*|eval\w*|test).?loss\W+inf|improved from inf'
    examples:
      match:
        - 'step 2 loss nan'
        - 'found NaN in local forward loss calculation'
        - 'Loss is not finite, stopping'
        - 'non-finite loss, ending training'
        - 'A tensor with all NaNs was produced in Unet.'
        - 'InvalidArgumentError: logits : Tensor had NaN values'
        - 'RuntimeError: probability tensor contains either `inf`, `nan` or element < 0'
        - 'RuntimeError: Function ''LogBackward0'' returned nan values in its 0th output.'
      no_match:
        - 'val_loss improved from inf to 0.5'
  - id: loss-scale # Megatron, fairseq and programs' own figures
    event: loss_scale
    series: true
    pattern: '(?i)(?:loss|grad).?scale[\s:=''"]+(?P<value>{number})'
    unless: '(?i)(?:min|init\w*).loss.scale|^\W*loss.scale\W+0\W*$|Attempted loss scale' # settings
    examples:
      match:
        - 'step 1 loss scale: 4096'
  - id: scale-cut # Apex, DeepSpeed and fairseq
    event: scale_cut
    series: true
    pattern: '(?i)(?:reducing (?:loss scale )?to|setting loss scale to:?|(?:decreas|reduc)\w* loss scal\w* to:?) (?P<value>{number})'
    unless: '(?i)batch|learning|lr\b'
    examples:
      match:
        - 'Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 32768.0'

shared:
  overflow-fixes: &overflow-fixes
    - Train in bf16, which has the range of fp32, if the GPU is Ampere or later.
    - Keep the loss, softmax and normalization in fp32, and use an epsilon that half can hold, such as 1e-6.
    - If it also diverges in fp32, precision is not the cause. Lower the learning rate, clip gradients, and check the data for NaN.
  search-log: &search-log |
    Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 32768.0
    Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 16384.0
    step 3 loss 2.1

rules:
  - id: value-does-not-fit-half # c10's TypeCast.cpp
    cause: fp16.overflow
    pattern: 'cannot be converted to type (?:at::|c10::)?(?:Half|BFloat16) without overflow'
    confidence: certain
    summary: A constant is too large for half precision{in_site}, whose largest value is 65504.
    fixes: Use torch.finfo(x.dtype).min or .max in its place, as for the fill value of a mask.
    examples:
      match: ['RuntimeError: value cannot be converted to type at::Half without overflow: -1e+30']
      no_match: ['RuntimeError: value cannot be converted to type int32_t without overflow']

  - id: loss-scale-collapsed
    cause: fp16.overflow
    pattern:
      # DeepSpeed's loss_scaler.py
      - 'loss scale already at minimum'
      - 'Attempted loss scale: 1(?:\.0)?, reducing to 1\b'
      # fairseq and icefall
      - 'Minimum loss scale reached'
      - 'grad_scale is too small'
    event: [scale_cut, loss_scale]
    when: >-
      kind == "loss-scale-collapsed" or kind == "scale_cut" and last_value <= 1 and (samples > 1 or last_value < 0.01) or
      kind == "loss_scale" and (last_value < 0.01 and highest > 0 or last_value <= 1 and highest >= 256 and seen("not_finite"))
    confidence: likely
    summary: The loss scale has collapsed{kind == "loss-scale-collapsed" and "" or " to " .. number(last_value)}. Gradients overflow whatever the scale.
    fixes: *overflow-fixes
    examples:
      match:
        - 'Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.'
        - 'Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 2.2e-16'
        - "step 1 loss scale: 4096\nstep 2 loss scale: 0.0005"
        - '[deepspeed] OVERFLOW! Rank 0 Skipping step. Attempted loss scale: 1, reducing to 1'
        - 'FloatingPointError: Minimum loss scale reached (0.0001). Your loss is probably exploding.'
        - 'RuntimeError: grad_scale is too small, exiting: 1e-06'
      no_match: [*search-log, '    "loss_scale": 0,', 'Namespace(fp16=True, min_loss_scale=0.0001)', 'iteration 5 | lm loss: 2.5 | loss scale: 1.0 | grad norm: 0.2']

  - id: loss-scale-search
    event: scale_cut
    when: last_value > 1
    role: harmless
    summary: The loss scale was lowered to {last_value} after overflows. That is normal for dynamic loss scaling.
    examples:
      match: [*search-log]
      no_match: ['Gradient overflow.  Skipping step, loss scaler 0 reducing loss scale to 2.2e-16']

  - id: repeated-nan
    event: not_finite
    # The first line tells when it began. A few among finite figures are normal under a scaler.
    when: not raised and (has_stayed and is_figure and streak[1].is_figure and streak[1] ~= event or got_past and is_norm)
    role: harmless
    examples:
      match:
        - {log: "step 1 loss 2.0 grad_norm: inf\nstep 2 loss 1.9 grad_norm: 3.0\nstep 3 loss 1.8 grad_norm: 2.0", verdict: none}
        - {log: "step 1 loss 2.0\nstep 2 loss nan\nstep 3 loss nan", verdict: app.nan, says: since step 2}
      no_match:
        - "step 1 loss 2.0\nstep 2 loss nan"
        - {log: "step 1 box_loss: 0.5 mask_loss: nan\nstep 2 box_loss: 0.4 mask_loss: nan", verdict: none}

  - id: nan-in-half-precision
    cause: fp16.overflow
    event: not_finite
    when: uses_half or matches(text, "all NaNs|probability tensor")
    confidence: likely
    summary: '{became}{uses_half and ", and the job uses half precision" or ", as it does when half precision overflows"}.'
    cite: ['first_of({"half_precision", "loss_scale", "scale_cut"})']
    fixes: *overflow-fixes
    examples:
      match: ["Using 16bit Automatic Mixed Precision (AMP)\nstep 2 loss nan"]
      no_match: ['step 2 loss nan', 'loss scale: 1.0 | number of nan iterations: 0']

  - id: nan-in-unknown-precision
    cause: app.nan
    event: not_finite
    role: symptom
    confidence: likely
    summary: '{became}. The log does not show fp16.'
    fixes:
      - If the job does use fp16, try bf16 or fp32 first.
      - Lower the learning rate, clip gradients, and check the data for NaN. torch.autograd.set_detect_anomaly(True) finds the operation.
    examples:
      match: ['step 2 loss nan']
      no_match: ['step 2 loss 0.3']

  - id: unscaling-half-gradients
    cause: fp16.dtype-mismatch
    pattern:
      # torch/amp/grad_scaler.py, and its kernel
      - 'Attempting to unscale FP16 gradients'
      - '_amp_foreach_non_finite_check_and_unscale\w*. not implemented for'
    confidence: likely
    summary: The gradient scaler was given half-precision gradients{in_site}. It needs the trained weights in fp32.
    fixes:
      - Load the model in fp32 and let autocast do the casting, or cast only the trainable parameters with p.data = p.data.float().
      - Or train in bf16, with no scaler.
    examples:
      match:
        - 'ValueError: Attempting to unscale FP16 gradients.'
        - 'RuntimeError: "_amp_foreach_non_finite_check_and_unscale_cuda" not implemented for ''BFloat16'''
      no_match: ['Using FP16 gradients']

  - id: no-half-support
    cause: fp16.unsupported-op
    pattern:
      # PyTorch
      - 'not implemented for ''?(?:Half|BFloat16|ComplexHalf|torch\.(?:cuda\.)?HalfTensor)'
      - '(?:not supported on|not implemented for type) \S*(?:CPU\w* for Half|Half)'
      - 'unsupported ScalarType (?:BFloat16|Half)'
      - 'Unsupported (?:dtype|data ?type):? (?:Half|BFloat16|b?float16)'
      - 'are unsafe to autocast'
      - 'cuFFT only supports .* half precision'
      - 'Low precision dtypes not supported'
      - 'cutlassF: no kernel found to launch'
      # Accelerate
      - 'ValueError: (?:bf16|fp16) mixed precision requires a '
      # The own checks of vLLM, DeepSpeed, Transformers, Triton, JAX and others
      - '(?i)\b(?:b?float16|[bf][fp]16|half(?:[ -]precision)?)\b(?: \w+){0,3} (?:is only supported|(?:is |are )?not supported|unsupported)'
      - '(?i)\b(?:b?float16|[bf][fp]16|half(?:[ -]precision)?)\b(?: \w+){0,3} (?:can only be used|requires (?:\.target )?sm_)'
      - '(?i)(?:not|n.t) support (?:efficient )?(?:b?float16|[bf][fp]16|half)\b'
      - '(?i)(?:only supports?|supports? only) (?:32-bit and 64-bit|float32|fp32)'
      # ptxas
      - '(?i)Feature .\S*bf16\S*. requires'
      # TensorFlow and Paddle
      - 'No (?:registered|OpKernel).*DT_(?:HALF|BFLOAT16)'
      - 'has DataType (?:b?float16|half) not in list'
      - 'attr .T. of (?:half|bfloat16) is not in the list'
      - '(?i)kernel.*data_type\[(?:\S*::)?b?float16\].*not'
    event: library_error
    when: >-
      (kind ~= "library_error" or matches(status, "NOT_SUPPORTED|ARCH_MISMATCH") and matches(text, "16BF")) and
      (raised or not warned and not went_on(event, 1) and not matches(text, "(?i)instead of|fall(ing)? back|using fp32"))
    confidence: likely
    summary: Something that the job uses has no support for half precision{in_site}{colon(gist(text))}
    fixes:
      - when: matches(text, "(?i)cpu|addmm_impl|LayerNormKernelImpl|slow_conv")
        text: This runs on the CPU. Move the model and its input to the GPU, or load the model in float32.
      - when: matches(text, "(?i)capability|sm_|device|ampere|16BF|cutlassF")
        text: bf16 needs an Ampere GPU or later. On this one use fp16 (--dtype half) or fp32.
      - Run that one operation in fp32, with .float() on its input and autocast turned off around it.
    examples:
      match:
        - "RuntimeError: \"addmm_impl_cpu_\" not implemented for 'Half'"
        - 'RuntimeError: Current CUDA Device does not support bfloat16. Please switch dtype to float16.'
        - 'RuntimeError: _th_cat not supported on CPUType for Half'
        - 'TypeError: Got unsupported ScalarType BFloat16'
        - 'RuntimeError: Unsupported dtype BFloat16'
        - 'RuntimeError: torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to autocast.'
        - 'RuntimeError: cuFFT only supports dimensions whose sizes are powers of two when computing in half precision'
        - 'RuntimeError: Low precision dtypes not supported'
        - 'RuntimeError: cutlassF: no kernel found to launch'
        - 'ValueError: bf16 mixed precision requires a supported device.'
        - 'ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0.'
        - 'ValueError: FP16 half precision evaluation can only be used on CUDA devices.'
        - 'RuntimeError: this kernel only supports float32'
        - 'ptxas a.ptx, line 9; error   : Feature ''.bf16'' requires .target sm_80 or higher'
        - 'NotFoundError: No registered ''Svd'' OpKernel for ''GPU'' devices compatible with node, T=DT_HALF'
        - 'TypeError: Value passed to parameter ''input'' has DataType float16 not in list of allowed values: float32'
        - 'InvalidArgumentError: Value for attr ''T'' of half is not in the list of allowed values: float'
        - 'RuntimeError: The kernel with key data_type[float16] is not registered'
      no_match: ['UserWarning: FP16 is not supported on CPU; using FP32 instead']

  - id: no-fp8-support
    cause: fp16.unsupported-op
    pattern:
      - 'compute capability \S+ or higher required for \w*FP[48] execution' # Transformer Engine
      - 'type fp8\w+ not supported in this architecture' # triton/language/core.py
      - 'torch\._scaled_(?:grouped_)?mm is only supported on CUDA devices with compute capability' # libtorch_cuda.so
      # PyTorch's dispatch, and Transformers' quantizers
      - '" not implemented for ''Float[48]_'
      - 'FP8 quantized models is only supported on GPUs with'
      # vLLM
      - 'FP8 KV cache is not supported by .* \(compute capability'
    when: raised or not warned and not went_on(event, 1) and not matches(text, "(?i)skip|fall(ing)? back|disabl")
    confidence: likely
    summary: This GPU does not support the 8-bit or 4-bit floats that the job uses{in_site}{colon(gist(text))}
    fixes:
      - Turn FP8 off, or choose a model that is not quantized to it, and use bf16 or fp16.
      - Or use a newer GPU. FP8 needs compute capability 8.9 (Ada) or later, and MXFP8 and FP4 need 10.0 (Blackwell).
    examples:
      match:
        - 'AssertionError: Device compute capability 8.9 or higher required for FP8 execution.'
        - 'ValueError("type fp8e4nv not supported in this architecture. The supported fp8 dtypes are (fp8e4b15, fp8e5)")'
        - 'RuntimeError: torch._scaled_mm is only supported on CUDA devices with compute capability >= 9.0 or 8.9, or ROCm MI300+'
        - 'NotImplementedError: "addmm_cuda" not implemented for ''Float8_e4m3fn'''
        - 'ValueError: FP8 quantized models is only supported on GPUs with compute capability >= 9.0 (e.g H100)'
        - 'ValueError: FP8 KV cache is not supported by the Triton attention backend on A100 (compute capability 8.0)'
      no_match: ['SKIPPED [4] test_fp8.py:30: Device compute capability 8.9 or higher required for FP8 execution.']

  - id: mixed-precisions
    cause: fp16.dtype-mismatch
    pattern:
      # PyTorch, TensorFlow, JAX and Triton word this in many ways
      - '(?i:expect(?:ed|s)|found|got|but|should be the same|same dtype).*(?:\bHalf\b|BFloat16|HalfTensor|\bb?float16\b|\bhalf tensor|CUDAHalfType)'
      - '(?i:expect(?:ed|s)|found|got|but|should be the same|same dtype).*(?:__f16|__half|\bb?f16\b|DT_HALF|kHalf)'
      - '(?i:must match|does ?n.t match|mismatch|can.t be cast).*(?:\bHalf\b|BFloat16|HalfTensor|\bb?float16\b|\bhalf tensor|CUDAHalfType)'
      - '(?i:must match|does ?n.t match|mismatch|can.t be cast).*(?:__f16|__half|\bb?f16\b|DT_HALF|kHalf)'
      - '(?:\bHalf\b|BFloat16|HalfTensor|\bb?float16\b).*(?:should be the same|but (?:found|got|expected)|does not match|same dtype|must match)'
      - 'FlashAttention only supports? fp16 and bf16'
      - 'mixed dtype \(CPU\)'
      # Apex and ONNX Runtime
      - 'Found param .* with type \S*(?:Half|BFloat16)Tensor, expected'
      - 'Type parameter \(T\) .* bound to different types .*float16'
    when: (raised or matches(text, "(?i)error|mismatch|check failed|enforce fail") and not warned) and not seen("no-half-support", near(event, 0)) and not matches(text, "(?i)\\b(Long|Int|Byte|Char)\\b|out of memory|shape")
    confidence: likely
    summary: An operation got operands of different precisions{in_site}{colon(gist(text))}
    fixes:
      - Cast the input to the weights' type, as in x.to(layer.weight.dtype), or run the forward pass under torch.autocast.
      - Load all parts of the model (adapters, encoders, heads) with the same dtype.
    examples:
      match:
        - 'RuntimeError: expected scalar type Half but found Float'
        - 'RuntimeError: Input type (torch.cuda.FloatTensor) and weight type (torch.cuda.HalfTensor) should be the same'
        - 'RuntimeError: FlashAttention only support fp16 and bf16 data type'
        - 'AssertionError: Both operands must be same dtype. Got bf16 and fp32'
        - 'TypeError: Input ''y'' of ''Mul'' Op has type float32 that does not match type float16 of argument ''x''.'
        - 'InvalidArgumentError: type mismatch: DT_HALF'
        - 'RuntimeError: mixed dtype (CPU): expect parameter to have scalar type of Float'
        - 'RuntimeError: Found param conv.weight with type torch.cuda.HalfTensor, expected torch.cuda.FloatTensor.'
        - 'Type Error: Type parameter (T) of Optype (Add) bound to different types (tensor(float) and tensor(float16)'
      no_match:
        - 'RuntimeError: expected scalar type Long but found Float'
        - 'found 3 float16 shards'
        - 'RuntimeError: Found param fc.weight with type torch.FloatTensor, expected torch.cuda.FloatTensor.'

suspects:
  - name: fp16
    when: uses_half and matches(cause, "^(crash.driver|profiler.crash|kernel.(illegal|misaligned|failed|library))")
    why: The job uses half precision; nothing else points to it.
  - name: fp16
    when: >-
      pending_of(event).half > 0 and matches(cause, "^(crash.driver|profiler.crash|kernel.(illegal|misaligned|failed|library))") and
      (kind ~= "gpu_fault" or kernel_name == "" or matches(kernel_name, "(?i)half|fp16|f16|float16"))
    why: A kernel in half precision was among the last launched; nothing else points to it.
