# An OOM in a process whose tensors were recorded. These rules come before those of gpu-oom.yaml, which
# judge what is not the job's own doing, and all OOMs without such a recording.

events:
  gpu_tensors: # in a framework's pool, when it ran out or else at the end. Its stack is that of the refused request.
    device: number
    is_tensorflow: flag # else PyTorch
    ran_out: flag
    allocated: bytes
    reserved: bytes
    in_graphs: bytes = 0 # of reserved, what CUDA graphs' private pools hold beyond their live tensors
    unused: bytes = reserved - allocated - in_graphs
    requested: bytes
    weights: bytes
    gradients: bytes
    optimizer: bytes
    activations: bytes
    kept: bytes
    other: bytes
    temporaries: bytes # of other, those of the optimizer's update
    leftovers: bytes # of kept, the outputs that the next step replaces
    phase: text # loading, forward, backward, optimizer, evaluation, generation, saving or compiled
    step: number
    backward_passes: number
    steps_since_backward: number
    builds_graph: flag
    # The earlier steps that, like this one, built an autograd graph or did not.
    like_steps: number
    most_activations: bytes
    batch_option: text
    batch: number
    # For a training step; see analyzer/recordings/cuda/batch_estimate.h.
    fixed: bytes
    scaled: bytes
    fit_share: number
    fitting_batch: number
    is_bound: flag
    share_of_model: number
    logits: bytes
    assumes_tied_head: flag
    has_unseen_input: flag
    may_repeat_block: flag
    is_rough: flag
    most_share: number
    # fit_share for other loops: one that accumulates gradients, keeps only the loss, frees gradients early, or does the last two.
    accumulating_share: number
    share_without_logits: number
    share_without_gradients: number
    lean_share: number
    batch_to_try: number
    assumes_optimizer: flag
    model_state: bytes = weights + gradients + optimizer + temporaries
    # How far this step had got beyond the largest of the earlier ones.
    excess: bytes = like_steps >= 3 and activations + requested - most_activations or unknown
    is_longer: flag = excess > 0.2 * most_activations and excess > 0.03 * allocated and one_of(phase, "forward", "backward", "evaluation", "compiled")
    growth: value = first("tensor_growth", function(g) return g.pid == pid and g.device == device end)
    untrained_call: value = first("untrained_call", function(c) return c.pid == pid and c.device == device end)
    largest_site: value = first("tensor_site", function(s) return s.pid == pid and s.device == device end)
    weights_site: value = first("tensor_site", function(s) return s.pid == pid and s.device == device and s.class == "weights" end)
  tensor_site: # the line that made the most of a class, largest first
    device: number
    class: text
    bytes: bytes
  untrained_call: # The pass that ran out was called from other lines than training's. Its stack begins where they differ.
    device: number
  tensor_growth: # Its stack is where the tensors were made, or the call whose graph holds them.
    device: number
    grown: bytes
    steps: number
    rises: number # the steps in which it grew
    phase: text
    gains_tensors: flag # rather than enlarging one
    without_backward: flag # it went on after the last backward pass
    keeps_graph: flag

define:
  # The line that made some tensors: the user's, and the innermost outside the framework if that is another.
  maker_of: |
    function(event)
      local inner = find_frame(event.frames, function(f) return not matches(f.file, "/(torch|tensorflow/python|keras/src)/") end)
      local own = event.python_site
      if own == no_frame then return inner == no_frame and "a line that was not recorded" or describe(inner) end
      return inner == own and describe(own) or describe(inner) .. ", under " .. own.place
    end
  script_of: >-
    function(event) return capture(first("process", function(p) return p.pid == event.pid end).command, [[([A-Za-z_]+)[\w.-]*\.py\b]]) end
  # The innermost frame of each of the user's functions on a stack.
  own_frames: |
    function(event)
      local own, found = {}, {}
      for _, frame in ipairs(event.frames) do
        if frame.python and frame.kind == "" and not found[frame.name] then own[#own + 1], found[frame.name] = frame, true end
      end
      return own
    end
  # The two innermost lines tell apart the leaks of one function, also where they share a helper.
  own_calls: |
    function(event)
      local calls = ""
      for i, frame in ipairs(own_frames(event)) do calls = calls .. " " .. frame.name .. (i <= 2 and ":" .. frame.code or "") end
      return calls
    end
  is_layers_output: >-
    function(event) return has_file({event.top}, "torch/nn/modules/(linear|conv|sparse)") or event.top.name == "embedding" end
  is_training_step: |
    function(oom)
      local t = oom.tensors
      return not is_serving(oom) and (one_of(t.phase, "forward", "backward", "optimizer", "compiled") or t.phase == "" and t.builds_graph)
    end
  part_of_batch: |
    function(t, share)
      return t.batch * share >= 1 and number(math.floor(t.batch * share)) or percent(math.max(share, 0.01), 1) .. " of the batch"
    end
  lower_batch_to: |
    function(t)
      if known(t.fitting_batch) then return " to " .. number(t.fitting_batch) end
      if not (t.fit_share > 0) or t.is_bound and not known(t.share_of_model) then return "" end
      local about = known(t.batch_to_try) and number(t.batch_to_try) or percent(math.max(t.fit_share, 0.01), 1) .. " of it"
      return t.is_rough and ", with " .. about .. " as a first guess" or " to about " .. about
    end
  lean_loop: |
    function(t)
      local loss = t.share_without_logits > t.fit_share and "keeps only the loss through backward" or ""
      local gradients = t.share_without_gradients > t.fit_share and "frees the gradients before each forward pass" or ""
      return loss .. (loss ~= "" and gradients ~= "" and ", and " or "") .. gradients
    end
  # Accumulating keeps the gradients through the forward pass, and so can need a smaller batch still.
  accumulation: |
    function(oom)
      local t, accumulate = oom.tensors, advice_for(oom).accumulate
      local is_smaller = known(t.batch) and math.floor(t.batch * t.accumulating_share) < math.floor(t.batch * t.fit_share) or
        not known(t.batch) and t.accumulating_share < 0.95 * t.fit_share
      if not is_smaller then return ", and " .. accumulate .. " to keep the effective batch" end
      if either(t.batch, 100) * t.accumulating_share < 1 then return "" end
      return ". To keep the effective batch, use " .. part_of_batch(t, t.accumulating_share) .. " and " .. accumulate
    end
  is_in_torch_load: function(t) return t.phase == "loading" and has_file(t.frames, "torch/serialization") end
  # A pass that builds a graph, and that no backward pass is known to follow.
  has_idle_graph: |
    function(oom)
      local t = oom.tensors
      local held = t.activations + t.leftovers + t.requested
      return t.builds_graph and not t.is_tensorflow and not is_serving(oom) and
        (t.phase == "evaluation" or t.phase == "forward" and t.untrained_call.exists and t.backward_passes >= 3) and
        (held > 0.5 * t.allocated or t.backward_passes > 0 and held > 0.1 * t.allocated)
    end
  # What signs a step that does not fit, whichever request was refused and whatever cause that gives. It is empty for a request
  # that dwarfs the rest of its step, which is a bug of its own and is signed by its stack.
  step_bug: |
    function(oom)
      local t = oom.tensors
      local stands_out = t.requested >= oom.capacity / 4 and t.requested > t.weights and t.requested > 4 * (t.activations + t.leftovers) and
        not is_layers_output(t) and not one_of(t.phase, "loading", "optimizer", "saving")
      if not t.ran_out or stands_out then return "" end
      -- Unlike the gradients and Adam's state that they need, the weights are there wherever the last straw falls.
      local training = 4 * t.weights > 0.75 * oom.capacity and "large model" or "training"
      return (has_idle_graph(oom) and "idle graph" or t.is_longer and "longer batch" or is_training_step(oom) and training or
        is_in_torch_load(t) and "checkpoint" or t.phase) .. " " .. script_of(t)
    end

shared:
  pool: &pool
    when: use.largest_pool.name ~= ""
    text: '{size(tensors.reserved)} is in {describe_pool(use.largest_pool)}.'
  full: &full {kind: device_use, pid: 7, device: 0, ran_out: true, hooked: 9.9e8, capacity: 1e9, free: 1e6}
  refusal: &refusal {kind: device_oom, pid: 7, device: 0, requested: 5e7}
  step: &step
    {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 9.5e8, reserved: 9.9e8, requested: 5e7, weights: 5e7, gradients: 5e7,
     optimizer: 1e8, activations: 7.5e8, kept: 0, leftovers: 0, other: 0, temporaries: 0, phase: forward, step: 2, builds_graph: true, like_steps: 1,
     most_activations: 7.5e8, fixed: 2e8, scaled: 9e8, fit_share: 0.8, batch: 50, batch_option: --batch-size, fitting_batch: 40}
  long-step: &long-step
    {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 9.5e8, reserved: 9.9e8, requested: 5e7, weights: 2e8, gradients: 0,
     optimizer: 0, activations: 7.5e8, kept: 0, other: 0, temporaries: 0, phase: forward, step: 90, builds_graph: true, like_steps: 89,
     most_activations: 3e8, leftovers: 0, backward_passes: 89}
  long-evaluation: &long-evaluation
    {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 9.5e8, reserved: 9.9e8, requested: 5e7, activations: 7.5e8, leftovers: 0,
     phase: evaluation, builds_graph: true, like_steps: 89, most_activations: 3e8, backward_passes: 89}
  first-update: &first-update
    {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 9.5e8, reserved: 9.9e8, requested: 5e7, weights: 3e8, gradients: 3e8,
     optimizer: 3.5e8, activations: 0, kept: 0, other: 0, temporaries: 0, leftovers: 0, phase: optimizer, backward_passes: 1, step: 1, builds_graph: true}
  growth: &growth
    {kind: tensor_growth, pid: 7, device: 0, grown: 4e8, steps: 100, rises: 100, gains_tensors: true, stack: ['log_batch@train.py']}
  slight-growth: &slight-growth {kind: tensor_growth, pid: 7, device: 0, grown: 1e5, steps: 100, rises: 100, gains_tensors: true}

rules:
  - id: tensors-kept
    cause: gpu-oom.leak
    event: device_oom
    let:
      leak: tensors.growth
      is_evaluating: leak.phase == "evaluation" or leak.without_backward and not tensors.is_tensorflow
      under_trainer: has_function(leak.frames, "^evaluation_loop$") and has_file(leak.frames, "transformers/trainer")
      bug: >-
        "leak " .. script_of(tensors) .. own_calls(leak) .. " " .. (leak.keeps_graph and "graph" or leak.phase == "backward" and "gradients" or leak.top.name) ..
        (is_evaluating and " evaluating" or "")
      unused: tensors.unused
      callers: own_frames(leak)
    # A few steps are enough only if they were a model's, filled much of the pool, and left no gaps that explain the OOM.
    # What grew and has since been freed is no leak.
    when: >-
      (leak.rises >= 8 or leak.phase ~= "" and not (unused >= requested and unused > 0.08 * capacity)) and
      leak.grown > ((leak.rises < 8 or not leak.gains_tensors) and 0.25 or 0.03) * tensors.allocated and
      not (leak.grown > 1.1 * tensors.allocated) and not (leak.grown < others) and
      not (requested > capacity) and not (tensors.is_longer and tensors.excess > leak.grown)
    confidence: likely
    certain_when: leak.rises >= 20 and leak.grown > 0.3 * tensors.allocated
    summary: >-
      {leak.keeps_graph and "The autograd graph of " .. maker_of(leak) .. (is_evaluating and " is kept in each step of evaluation" or " is kept in each step") or
      under_trainer and "Trainer gathers the outputs of each evaluation batch on the GPU" or
      leak.phase == "backward" and "Gradients of the operations in " .. maker_of(leak) .. " are kept from step to step" or
      "Tensors made in " .. maker_of(leak) .. " are kept from step to step"}: {size(leak.grown)} in {leak.steps} steps,
      about {size(leak.grown / leak.steps)} each, until the GPU ran out.
    cite: [failed_call]
    evidence:
      - when: '#callers > (leak.keeps_graph and 1 or 2)'
        text: What is kept came from the call of {callers[1].label} in {describe(callers[2])}{callers[3] and ", under " .. describe(callers[3]) or ""}.
      - when: leak.without_backward and is_evaluating and tensors.backward_passes > 1
        text: >-
          Training was steady for {tensors.backward_passes} steps. No backward pass ran in the last {tensors.steps_since_backward} steps.
      - when: unused > math.max(requested, 0.08 * capacity)
        text: The kept tensors also split the pool, so that {size(unused)} of it could not be used.
      - *pool
      - when: seen("gpu_variable")
        text: 'The tensors on GPUs now belong to: {list_variables}.'
    fixes:
      - when: under_trainer
        text: >-
          Set eval_accumulation_steps=1, which moves each batch's outputs to the host and frees {size(leak.grown)}.
      - when: under_trainer
        text: Or reduce the logits before they are gathered, with preprocess_logits_for_metrics.
      - when: leak.keeps_graph and is_evaluating
        text: >-
          Run that call under torch.no_grad(), which frees {size(leak.grown)}. model.eval() does not do that.
      - when: leak.keeps_graph and is_evaluating and leak.phase ~= "evaluation"
        text: If it is meant to train, call backward() after each batch rather than on their sum.
      - when: leak.keeps_graph and not is_evaluating
        text: >-
          Keep only .item() or .detach() of what that call returns, which frees {size(leak.grown)}. A sum or a list of such
          results holds all their graphs, and after backward(retain_graph=True) their activations too.
      - when: not leak.keeps_graph and not under_trainer
        text: >-
          Find the list, sum or cache that takes {leak.phase == "backward" and "them, from .grad or in a hook" or "those tensors, or views of them"}. Keep
          {tensors.is_tensorflow and ".numpy()" or ".item() or .detach().cpu()"} instead, which frees {size(leak.grown)}.
    examples:
      match: [{events: [*full, *step, *growth, *refusal]}]
      no_match:
        - events: [*full, *step, *slight-growth, *refusal]
        - events: [*full, *step, {kind: tensor_growth, pid: 7, device: 0, grown: 2e9, steps: 64, rises: 64, gains_tensors: true}, *refusal]
        - events: [*full, *step, {kind: tensor_growth, pid: 7, device: 0, grown: 6e8, steps: 3, rises: 3, gains_tensors: true}, *refusal]

  - id: graph-outside-training
    cause: gpu-oom.capacity
    event: device_oom
    let:
      t: tensors
      is_evaluation: t.phase == "evaluation"
      call: t.untrained_call.exists and t.untrained_call.python_site or t.python_site
      bug: step_bug(event)
    when: tensors_fill_gpu and has_idle_graph(event)
    confidence: likely
    summary: >-
      {is_evaluation and "Evaluation keeps its autograd graph" or "A call of the model that training does not make builds an autograd graph"}{call == no_frame
      and "" or ", in " .. describe(call)}. Its activations had reached {size(t.activations + t.leftovers)} when GPU {either(use.index, use.device)} ran out,
      and {size(t.requested)} more was needed.
    cite: [failed_call]
    evidence:
      - when: t.backward_passes > 1
        text: Training had fitted for {t.backward_passes} steps{t.is_longer and ", with at most " .. size(t.most_activations) .. " of activations" or ""}.
      - *pool
    fixes:
      - >-
        {is_evaluation and "Evaluate" or "If that call only evaluates, run it"} under torch.no_grad(), which frees the activations of all but the
        running layer. model.eval() does not do that.
      - '{is_evaluation and advice_for(event).evaluation_batch or "Give that call smaller batches"}.'
      - when: t.gradients > 0.05 * capacity
        text: Call optimizer.zero_grad() before it, which frees {size(t.gradients)} of gradients.
    examples:
      match:
        - {events: [*full, *long-evaluation, *refusal], says: [Evaluation keeps its autograd graph, Evaluate under torch.no_grad()]}
        - events: [*full, *long-step, {kind: untrained_call, pid: 7, device: 0, stack: [score@train.py]}, *refusal]
          says: [that training does not make, If that call only evaluates]
      no_match: [{events: [*full, *long-step, *refusal]}]

  - id: longer-batch
    cause: gpu-oom.capacity
    event: device_oom
    let: {bug: step_bug(event)}
    when: tensors_fill_gpu and tensors.is_longer
    confidence: likely
    summary: >-
      Step {tensors.step} was larger than any before: it needed at least {size(tensors.activations + tensors.requested)} of activations,
      where {tensors.like_steps} earlier steps had at most {size(tensors.most_activations)}.
    cite: [failed_call]
    fixes:
      - Truncate or leave out the longest inputs, or form batches by their number of tokens or pixels.
      - when: tensors.phase ~= "evaluation"
        text: '{advice_for(event).batch}, so that the longest batch fits too.'
      - Run the largest batch first, so that a job that cannot fit fails at once.
    examples:
      match: [{events: [*full, *long-step, *refusal]}]
      no_match: [{events: [*full, *step, *refusal]}]

  - id: graphs-fill-gpu
    cause: gpu-oom.capacity
    event: device_oom
    let: {bug: '"graphs " .. script_of(tensors)'}
    when: in_graphs > 0.5 * capacity and not (requested > capacity)
    confidence: likely
    summary: >-
      CUDA graphs hold {size(in_graphs)} of the {capacity} of {gpu_name(either(use.index, device))} in their private pools, where other
      tensors cannot go, and {size(requested)} more was needed{at_site}.
    cite: [failed_call]
    fixes:
      - when: training_framework(event) == "vllm"
        text: Lower --max-cudagraph-capture-size, or do without graphs with --enforce-eager.
      - Capture fewer graphs, by padding inputs to a few shapes, or delete those that are done with.
      - Let graphs that never run at once share one pool, with torch.cuda.graph(g, pool=first.pool()).
    examples:
      match:
        - events: [*full, {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 2e8, reserved: 9.9e8, in_graphs: 7.8e8, requested: 5e7}, *refusal]
        - >-
          CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of 320.00 MiB of which 18.00 MiB is free. Of the allocated memory
          297.63 MiB is allocated by PyTorch, with 252.00 MiB allocated in private pools (e.g., CUDA Graphs), and 2.37 MiB is reserved by PyTorch but unallocated.
      no_match: [{events: [*full, *step, *refusal]}]

  - id: tensors-fill-gpu
    cause: gpu-oom.capacity
    event: device_oom
    let:
      t: tensors
      is_training: is_training_step(event)
      state_leads: >-
        one_of(t.phase, "optimizer", "loading") and t.model_state > t.activations + t.leftovers or
        t.model_state > t.activations + t.requested and t.model_state > t.other + t.kept
      rest_leads: not state_leads and t.other + t.kept - t.leftovers > t.activations + t.requested
      by_batch: not state_leads and not rest_leads
      # Whatever leads, a smaller batch is the least change that fits.
      batch_helps: by_batch or t.scaled > 0.1 * capacity and t.fit_share > 0 and not (t.batch * t.fit_share < 1)
      adam: t.optimizer > 0 and t.phase ~= "optimizer" and t.optimizer or 2 * (t.gradients > 0 and t.backward_passes > 0 and t.gradients or t.weights)
      # What the pool will hold once Adam has made all its state.
      with_adam: t.phase == "optimizer" and has_file(t.frames, "/optim/adam") and t.allocated - t.optimizer + 2 * t.gradients or unknown
      in_torch_load: is_in_torch_load(t)
      bug: step_bug(event)
      during: >-
        either(({loading = "as the model loaded", forward = "in the forward pass of step " .. number(t.step),
        backward = "in the backward pass of step " .. number(t.step), evaluation = "in evaluation", generation = "in generation",
        optimizer = t.backward_passes <= 1 and "in the optimizer's first step" or "in the optimizer",
        saving = "while saving", compiled = "in step " .. number(t.step) .. " of a tf.function"})[t.phase], "")
    # Where the step needs far more than there is, unused gaps are beside the point.
    when: >-
      tensors_fill_gpu and
      (not (t.unused >= t.requested and t.unused > 0.08 * capacity) or t.fit_share < 0.8 or with_adam > 0.95 * capacity or
        t.phase == "generation" and t.activations + t.kept > 0.5 * capacity)
    confidence: likely
    summary: >-
      GPU {either(use.index, use.device)} ran out{(during == "" or is_serving(event) and t.phase ~= "loading") and "" or " " .. during}{at_site}.
      {state_leads and (t.gradients + t.optimizer > 0 and "Weights, gradients and optimizer state" or "Weights") .. " take " .. percent(t.model_state, capacity) or
      rest_leads and "Tensors outside the model take " .. percent(t.other + t.kept, capacity) or
      (t.phase == "compiled" and "Activations and gradients take " or "Activations take ") .. percent(t.activations + t.leftovers, capacity)} of its {capacity}, and {size(t.requested)} more was
      needed{batch_helps and known(t.fitting_batch) and "; a batch of " .. number(t.fitting_batch) .. " should fit" or
      batch_helps and known(t.batch_to_try) and not t.is_rough and "; a batch of about " .. number(t.batch_to_try) .. " may fit" or ""}.
    cite: [failed_call]
    evidence:
      - when: batch_helps and t.fit_share > 0 and not t.is_bound
        text: >-
          This batch needs about {size(t.scaled)}, beside {size(t.fixed)} that does not depend on
          it{t.assumes_optimizer and " if Adam trains all the weights" or ""}.
      - when: batch_helps and t.is_bound and not known(t.share_of_model)
        text: >-
          The first forward pass had not ended, so how much the batch needs is not known.{t.most_share > 0 and t.most_share < 0.9 and
          " If Adam trains all the weights, no more than " .. part_of_batch(t, t.most_share) .. " can fit." or ""} cutriage confirm finds the size by reruns.
      - when: batch_helps and known(t.share_of_model)
        text: >-
          The first forward pass had called {percent(t.share_of_model, 1)} of the modules with weights. If the rest are like
          them, run once and see as many tokens, this batch needs about {size(t.scaled)}{t.logits > 0.05 * t.scaled and ", with " .. size(t.logits) .. " of logits" ..
          (t.assumes_tied_head and " if the embedding is also the output layer" or "") or ""}, beside {size(t.fixed)} if Adam trains all the weights.
      - when: batch_helps and t.is_rough
        text: >-
          That may be several times off, since {t.has_unseen_input and "the pass had not reached another input, such as a decoder's, whose length is not known" or
          t.may_repeat_block and "the model has a single block, which it may run many times" or
          "much of the model is unlike the part that had run"}. cutriage confirm starts there, and finds the size by reruns.
      - when: batch_helps and not t.is_rough and t.fit_share > 0 and t.lean_share > 1.04 * t.fit_share and not known(t.most_share)
        text: If the loop {lean_loop(t)}, about {part_of_batch(t, t.lean_share)} may fit.
      - when: with_adam > t.allocated + t.requested
        text: With all of Adam's state, the tensors would take {size(with_adam)}.
      - when: either(t.batch, batch_size) == 1
        text: The batch size is already 1.
      - *pool
      - when: idle_kernels(use).number > 0
        text: 'Idle Jupyter kernels of yours on this GPU: {list_kernels(use)}.'
      - when: seen("gpu_variable")
        text: 'The tensors on GPUs now belong to: {list_variables}.'
    fixes:
      - when: idle_kernels(use).total > 0.05 * capacity
        text: Shut down the idle kernels in Jupyter, if you can lose their variables.
      - when: seen("gpu_variable")
        text: '{free_variables}'
      - when: rest_leads
        text: >-
          Keep them on the host, and move them in pieces. The largest part, {size(t.largest_site.bytes)}, was made in {maker_of(t.largest_site)}.
      - when: is_serving(event)
        text: '{advice_for(event).serve}'
      - when: in_torch_load
        text: Pass map_location="cpu" to torch.load. It puts the checkpoint on the GPU beside the model, and had got to {size(t.other)}.
      - when: t.phase == "loading" and t.other > 0.1 * capacity and not in_torch_load and not t.is_tensorflow
        text: Load checkpoints with map_location="cpu", which frees up to {size(t.other)}.
      - when: >-
          t.phase == "loading" and not in_torch_load and t.weights_site.python_site ~= no_frame and
          t.weights_site.python_site.place ~= t.python_site.place
        text: The weights that {t.weights_site.python_site.place} loaded are still there. If that model is done with, delete it first.
      - when: t.phase == "loading" and not rest_leads and not is_serving(event)
        text: >-
          Load the weights in half precision or quantized: from fp32, half frees {size(t.weights / 2)} of what had loaded. A smaller batch cannot help here.
      - when: t.phase == "saving"
        text: Move the state to the host before saving it, or save it in shards. A smaller batch cannot help here.
      - when: t.phase == "evaluation" and t.builds_graph and not t.is_tensorflow
        text: Evaluate under torch.no_grad(), which frees most of the {size(t.activations)} of activations.
      - when: t.phase == "evaluation" and not is_serving(event)
        text: '{advice_for(event).evaluation_batch}. This one needs at least {size(t.activations + t.requested)} for its activations.'
      - when: one_of(t.phase, "evaluation", "generation") and t.gradients > 0.05 * capacity and not t.is_tensorflow
        text: Call optimizer.zero_grad() before it, which frees {size(t.gradients)} of gradients.
      - when: t.phase == "generation" and not is_serving(event)
        text: >-
          Generate fewer sequences at once, or fewer tokens or beams. Their cache and activations need at least {size(t.activations + t.kept + t.requested)}.
      - when: t.phase == "generation" and t.unused >= t.requested and not t.is_tensorflow and not is_serving(event)
        text: A cache that grows also splits the pool. {alloc_conf_name}=expandable_segments:True frees up to {size(t.unused)} of gaps.
      - when: is_training and batch_helps and either(t.batch, batch_size) ~= 1 and t.fit_share ~= 0
        text: >-
          {advice_for(event).batch}{lower_batch_to(t)}{accumulation(event)}.
      - when: is_training and by_batch and t.leftovers > 0.05 * capacity
        text: Delete the last step's outputs before the next forward pass, which frees {size(t.leftovers)}.
      - when: is_training and by_batch and 4 * t.logits > 0.5 * t.scaled
        text: Compute the output layer and the loss in chunks. The logits, their softmax and the gradients of both take about {size(4 * t.logits)}.
      - when: is_training and batch_helps
        text: '{advice_for(event).checkpoint}, which recomputes the layers'' part of the {size(t.activations)} of activations.'
      - when: t.phase == "optimizer" and t.temporaries > 0.02 * capacity
        text: Pass fused=True or foreach=False to the optimizer, which frees {size(t.temporaries + t.requested)} or more of temporaries.
      - when: is_training and gpu_count > 1 and adam > 0.1 * capacity and not is_sharded(t)
        text: >-
          Adam's state is {size(adam)}; sharding it over your {gpu_count} GPUs frees {size(adam * (1 - 1 / gpu_count))} on each. {advice_for(event).shard}.
      - when: is_training and adam > 0.1 * capacity
        text: >-
          {advice_for(event).small_optimizer}: in fp32, Adam's state is {size(adam)}{one_of(training_framework(event), "keras", "deepspeed") and "" or ", and 8 bits free " .. size(0.75 * adam)}.
      - when: is_training and state_leads
        text: Train fewer weights (LoRA), which frees nearly all of the {size(1.5 * adam)} of gradients and optimizer state.
      - when: is_training and by_batch and not uses_half
        text: 'If it trains in fp32, {advice_for(event).half}, which frees up to {size(t.activations / 2)}.'
    examples:
      match:
        - {events: [*full, *step, *refusal], says: [a batch of 40 should fit, Activations take 75%]}
        - {events: [*full, *first-update, *refusal], says: [first step, 8 bits]}
        - events:
            - *full
            - {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 9.5e8, reserved: 9.9e8, requested: 5e7, weights: 2e8, gradients: 0,
               optimizer: 4e8, activations: 3.5e8, kept: 0, other: 0, temporaries: 0, leftovers: 0, phase: forward, backward_passes: 1, fixed: 6e8,
               scaled: 5e8, fit_share: 0.7, accumulating_share: 0.3, batch: 20, fitting_batch: 14}
            - *refusal
          says: [optimizer state take 60%, a batch of 14 should fit, "To keep the effective batch, use 6 and accumulate"]
        - events:
            - *full
            - {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 8e8, reserved: 9.9e8, requested: 5e7, weights: 3e8, gradients: 3e8,
               optimizer: 2e8, activations: 0, kept: 0, other: 0, temporaries: 0, leftovers: 0, phase: optimizer, backward_passes: 1,
               stack: ['_init_group@/env/torch/optim/adam.py']}
            - *refusal
          says: [With all of Adam's state]
        - events:
            - *full
            - {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, allocated: 8e8, reserved: 9.9e8, requested: 5e7, weights: 1e8, gradients: 0,
               optimizer: 0, activations: 7e8, kept: 0, other: 0, temporaries: 0, leftovers: 0, phase: generation}
            - *refusal
          says: [Generate fewer sequences, splits the pool]
      no_match: [{events: [*full, *refusal]}]

  - id: tensors-not-recorded
    event: device_use
    when: >-
      ran_out and not seen("gpu_tensors", function(t) return t.pid == pid end) and
      seen("process", function(p) return p.pid == pid and matches(p.modules, "libc10_cuda") end)
    role: harmless
    summary: >-
      PyTorch's tensors were not recorded. That needs its native allocator, with caching on, and a release that
      reports its allocations.
    examples:
      match: [{events: [{kind: process, pid: 7, modules: /lib/libc10_cuda.so}, *full]}]
      no_match: [{events: [{kind: process, pid: 7, modules: /lib/libc10_cuda.so}, *full, *step]}]
