# How to use less GPU memory, in the options of the framework that the job uses. They come from Transformers'
# TrainingArguments, Lightning's Trainer, accelerate launch, DeepSpeed's JSON, vLLM's EngineArgs and Keras's optimizers.

define:
  # What the job was doing, by the stack of its OOM.
  phase_of: |
    function(event)
      return has_function(event.frames, "^(generate|_sample|beam_search|greedy_search)$") and "generation" or
        has_function(event.frames, "^(evaluation_loop|prediction_step|evaluate|validate|validation_step|test_step|predict(_step)?|eval\\w*)$") and "evaluation" or
        has_function(event.frames, "^(from_pretrained|load|_load|load_state_dict|_apply)$") and "loading" or
        has_file(event.frames, "/torch/optim/|/optimizers?/") and not has_function(event.frames, "closure|training_step") and "optimizer" or ""
    end
  # Signatures tell these from an OOM in training, whose last straw may fall anywhere in a step.
  phase_apart: function(event) return one_of(phase_of(event), "generation", "evaluation", "loading") and phase_of(event) or "" end
  trains: function(event) return not is_serving(event) and not one_of(event.framework, "cupy", "rmm") and one_of(phase_of(event), "", "optimizer") end
  is_serving: function(event) return one_of(event.framework, "vllm", "llama.cpp", "onnxruntime") or has_file(event.frames, "vllm|sglang") end
  advice_by_framework: |
    {
      plain = {
        batch = "Lower the batch size", accumulate = "accumulate gradients", checkpoint = "Turn on gradient checkpointing",
        half = "use mixed precision", shard = "Use FSDP or ZeRO", small_optimizer = "Use 8-bit Adam or Adafactor",
        evaluation_batch = "Evaluate in smaller batches",
        serve = "Serve fewer or shorter sequences at once, use a quantized model, or spread it over more GPUs."},
      trainer = {
        batch = "Lower per_device_train_batch_size", accumulate = "raise gradient_accumulation_steps",
        checkpoint = "Set gradient_checkpointing=True", half = "set bf16=True", shard = "Set fsdp",
        small_optimizer = 'Set optim="adamw_bnb_8bit" or "adafactor"', evaluation_batch = "Lower per_device_eval_batch_size"},
      lightning = {
        accumulate = "raise accumulate_grad_batches", half = 'set precision="bf16-mixed"', shard = 'Set strategy="fsdp"',
        evaluation_batch = "Lower the batch size of the validation or test loader"},
      accelerate = {
        accumulate = "raise the Accelerator's gradient_accumulation_steps", half = "launch with --mixed_precision bf16",
        shard = "Launch with --use_fsdp"},
      deepspeed = {
        batch = "Lower train_micro_batch_size_per_gpu", accumulate = "raise gradient_accumulation_steps", half = "set bf16.enabled",
        shard = "Raise zero_optimization.stage",
        small_optimizer = 'Set zero_optimization.offload_optimizer.device to "cpu", at stage 1 or above and with DeepSpeedCPUAdam'},
      keras = {
        accumulate = "set the optimizer's gradient_accumulation_steps", checkpoint = "Wrap the largest blocks in tf.recompute_grad",
        half = 'call keras.mixed_precision.set_global_policy("mixed_bfloat16")', small_optimizer = "Use keras.optimizers.Adafactor"},
      vllm = {
        serve = "Lower --gpu-memory-utilization, which leaves more room beside the KV cache, or lower --max-num-seqs or --max-model-len."},
    }
  # Until vLLM has measured a step, it has no KV cache to shrink. The first row whose function is on the stack decides.
  vllm_start_advice: |
    {
      {"load_model", "The weights alone do not fit. Use a quantized model, raise --tensor-parallel-size, or set --cpu-offload-gb."},
      {"_dummy_sampler_run", "Lower --max-num-seqs. vLLM was trying its sampler on that many sequences."},
      {"profile_run", "Lower --max-num-batched-tokens. vLLM was trying a step of that many tokens, and had no KV cache yet."},
    }
  tensors_at: >-
    function(event) return event.kind == "device_oom" and event.tensors or first("gpu_tensors", function() return false end) end
  training_framework: |
    function(event)
      local function shows(path)
        local tensors = tensors_at(event)
        return has_file(event.frames, path) or has_file(tensors.frames, path) or tensors.exists and has_file(tensors.weights_site.frames, path)
      end
      return shows("vllm") and "vllm" or tensors_at(event).is_tensorflow and "keras" or
        shows("transformers/trainer") and "trainer" or shows("/(pytorch_)?lightning/") and "lightning" or
        (shows("/deepspeed/") or matches(job_command, "\\bdeepspeed ")) and "deepspeed" or
        (shows("/accelerate/(accelerator|optimizer|utils/operations)") or matches(job_command, "\\baccelerate launch")) and "accelerate" or "plain"
    end
  # An option that the command has is named as it was typed.
  advice_for: |
    function(event)
      local advice, own = {}, advice_by_framework[training_framework(event)]
      for _, key in ipairs({"batch", "accumulate", "checkpoint", "half", "shard", "small_optimizer", "evaluation_batch", "serve"}) do
        advice[key] = own[key] or advice_by_framework.plain[key]
      end
      local tensors = tensors_at(event)
      for _, row in ipairs(training_framework(event) == "vllm" and vllm_start_advice or {}) do
        local name = "^" .. row[1] .. "$"
        if has_function(event.frames, name) or has_function(tensors.frames, name) then advice.serve = row[2] break end
      end
      if tensors.batch_option ~= "" and tensors.phase ~= "evaluation" then advice.batch = "Lower " .. tensors.batch_option end
      local size = tensors.phase ~= "evaluation" and either(tensors.batch, batch_size) or unknown
      if known(size) then advice.batch = advice.batch .. " from " .. number(size) end
      return advice
    end
  gpu_count: either(to_number(variable("WORLD_SIZE")), rank_count)
  is_sharded: >-
    function(tensors)
      local sharder = "/fsdp/|deepspeed/runtime/zero"
      return has_file(tensors.frames, sharder) or has_file(tensors.weights_site.frames, sharder) or matches(job_command, "(?i)fsdp")
    end
  free_variables: >-
    "Free what you are done with: del it, then gc.collect() and torch.cuda.empty_cache(). Out[] and the last " ..
    "traceback keep tensors too: %reset -f out clears Out[], and the next exception replaces the traceback."
