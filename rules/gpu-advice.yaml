# How to use less GPU memory, in the options of the framework that the job uses. They come from Transformers'
# TrainingArguments, Lightning's Trainer, accelerate launch, DeepSpeed's JSON, vLLM's EngineArgs and Keras's optimizers.

define:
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
        shard = "Raise zero_optimization.stage", small_optimizer = 'Set zero_optimization.offload_optimizer.device to "cpu", or use 8-bit Adam'},
      keras = {
        accumulate = "set the optimizer's gradient_accumulation_steps", checkpoint = "Wrap the largest blocks in tf.recompute_grad",
        half = 'call keras.mixed_precision.set_global_policy("mixed_bfloat16")', small_optimizer = "Use keras.optimizers.Adafactor"},
      vllm = {
        serve = "Lower --max-num-seqs, --max-model-len or --gpu-memory-utilization, or use a quantized model."},
    }
  tensors_at: >-
    function(event) return event.kind == "device_oom" and event.tensors or first("gpu_tensors", function() return false end) end
  training_framework: |
    function(event)
      local function shows(path) return has_file(event.frames, path) or has_file(tensors_at(event).frames, path) end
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
      if tensors.batch_option ~= "" and tensors.phase ~= "evaluation" then advice.batch = "Lower " .. tensors.batch_option end
      local size = tensors.phase ~= "evaluation" and either(tensors.batch, batch_size) or unknown
      if known(size) then advice.batch = advice.batch .. " from " .. number(size) end
      return advice
    end
  gpu_count: either(to_number(variable("WORLD_SIZE")), rank_count)
  is_sharded: >-
    function(tensors) return has_file(tensors.frames, "/fsdp/|deepspeed/runtime/zero") or matches(job_command, "(?i)fsdp") end
  free_variables: >-
    "Free what you are done with: del it, then gc.collect() and torch.cuda.empty_cache(). Out[] and the last " ..
    "traceback keep tensors too: %reset -f out clears Out[], and the next exception replaces the traceback."
