# Where a run was. Only the latest line of each message is read.

events:
  step_report:
    step: number
    total_steps: number
    bar_time: text # as tqdm prints it
    in_epoch: flag # it counts the steps of one epoch
  epoch_report:
    epoch: number
  loss_report: # a finite one
    loss: number
  norm_report: {} # a finite norm of the gradients
  checkpoint_report:
    path: text
  batch_setting:
    size: number

messages:
  - id: training-bar # tqdm, as Trainer, Lightning and plain loops draw it
    event: step_report
    latest: true
    pattern: '(?i)^(?:[^|:]*(?:train|epoch|step|iter)[^|]*:)? *\d+%\|[^|]*\| *(?P<step>\d+)/(?P<total_steps>\d+) \[(?P<bar_time>\d[\d:]*)<'
    unless: '\[A$|(?i)^[^|]*(?:valid|eval|test|sanity|load|map|token)[^|]*\|'
    details: '(?i)(?P<in_epoch>epoch\W{0,3}\d)[^|]*\|'
    examples:
      match:
        - ' 40%|████      | 12/30 [00:01<00:01, 11.6it/s]'
        - 'Epoch 1:  26%|██▌       | 1003/3861 [15:15<43:28,  1.10it/s, v_num=19]'
      no_match: ['Loading checkpoint shards: 100%|██████████| 2/2 [00:03<00:00,  1.5s/it]', ' 50%|█████     | 1/2 [00:00<00:00]  [A']
  - id: rich-bar # Lightning's, where rich is installed
    event: step_report
    latest: true
    pattern: '^Epoch \d+/\S+ +(?:━|╸|╺|-)* *(?P<step>\d+)/(?P<total_steps>\d+) '
    set: {in_epoch: true}
    examples: {match: ['Epoch 0/2  ━━╺━━━━━━━━━━━━━ 4/157 0:00:01 • 0:00:30 5.00it/s']}
  - id: keras-bar # Keras' progbar.py, in versions 2 and 3
    event: step_report
    latest: true
    pattern: '^ *(?P<step>\d+)/(?P<total_steps>\d+) (?:\[[=>.]+\]|━).*loss'
    set: {in_epoch: true}
    examples: {match: [' 120/500 [======>.......................] - ETA: 3s - loss: 0.5123']}
  - id: counted-step # also Megatron's
    event: step_report
    latest: true
    pattern: '(?i)(?:^|[^a-z_/])(?:global[ _])?(?:step|iter(?:ation)?)["'']?[\s:=#\[]*(?P<step>\d+)(?:\s*(?:/|of)\s*(?P<total_steps>\d+))?(?:[^.\w]|\.?$)'
    unless: '(?i)slurm|srun|job step|%\||(?:every|per|from|at|warm.?up|max|start\w*|eval|log\w*|save) (?:step|iter)|Namespace\('
    examples:
      match: ['step 12 loss 0.5', ' iteration      100/    5000 | consumed samples:  6400 | lm loss: 2.3E+00 |']
      no_match: ['max_step: 100', 'srun: Terminating job step 4711.0', '3ms/step 5']
  - id: counted-epoch # Keras, Lightning, Trainer and programs' own words
    event: epoch_report
    latest: true
    pattern: '(?i)(?:^|[^a-z_/])epoch["'']?[\s:=#\[''"]+(?P<epoch>\d+(?:\.\d+)?)'
    unless: '(?i)(?:every|per|best|max|start\w*) epoch|Namespace\('
    examples:
      match: ['Epoch 3/10', "{'loss': '0.69', 'epoch': '0.25'}"]
      no_match: ['max_epoch: 100']
  - id: finite-loss # Trainer, Lightning, Megatron and programs' own words
    event: loss_report
    latest: true
    pattern: '(?i)(?:^|[^a-z_/.-])(?:(?:train(?:ing)?|total|avg|mean)[_/])?loss(?:_step)?["'']?[\s:=''"]+(?:tensor\()?(?:(?P<loss>-?\d+\.\d*(?:e[-+]?\d+)?)|(?P<loss2>-?\d+(?:e[-+]?\d+)?)["'',])'
    unless: '(?i)train_runtime|^[^:=]*\b(?:val\w*|eval\w*|test|best) loss|(?:^|[^a-z_])(?:train\w?)?loss(?:_step)?\W+-?(?:nan|inf)\b'
    examples:
      match: ['step 12 loss 0.5', 'Epoch 0:  5%|▌ | 1/20 [00:00<00:01, train_loss_step=2.31]', 'lm loss: 2.3E+00 |']
      no_match: ['val_loss: 0.5', 'Validation loss: 0.5', 'loss scale: 1.0']
  - id: finite-norm # Trainer, Megatron and fairseq
    event: norm_report
    latest: true
    pattern: '(?i)(?:grad.?norm|gnorm)["'']?[\s:=''"]+(?:tensor\()?\d'
    examples: {match: ["{'grad_norm': '1.52'}"], no_match: ["{'grad_norm': 'nan'}"]}
  - id: saved-checkpoint # Trainer, Lightning, Keras, Megatron, DeepSpeed and plain prints
    event: checkpoint_report
    latest: true
    pattern:
      - '(?i)\bsav(?:ed|ing)\b(?: \w+){0,2} (?:checkpoint|ckpt|model|weights|state)(?: (?:from|at) \w+ +\d+)?(?: to| at| in|:):? +["'']?(?P<path>[^\s"'';,]*[/.][^\s"'';,]*[\w/])'
      - '(?i)\b(?:checkpoint|ckpt|model)(?: is| was)? saved(?: to| at| in| as|:):? +["'']?(?P<path>[^\s"'';,]*[/.][^\s"'';,]*[\w/])'
    examples:
      match:
        - 'Saving model checkpoint to out/checkpoint-500'
        - '  successfully saved checkpoint from iteration    1000 to /data/run'
        - "Epoch 1, global step 9: 'val' reached 0.1 (best 0.1), saving model to '/a/epoch=1.ckpt' as top 1"
        - 'Checkpoint saved: last.pt'
      no_match: ['Saving the model to disk']
  - id: batch-size-setting # Trainer, and programs that print their settings
    event: batch_setting
    latest: true
    pattern: '(?i)(?:Instantaneous batch size per device|(?:^|[^a-z_])(?:per_device_train_|micro_|train_)?batch_size)["'']? ?[=:] ?(?P<size>\d+)\b'
    examples: {match: ['  Instantaneous batch size per device = 1', 'Namespace(batch_size=64)'], no_match: ['eval_batch_size=8']}
