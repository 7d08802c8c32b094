# Advice for the common mistakes whose exceptions do not say what to do. The rules of app.yaml give it.

events:
  python_error:
    hiding_file: text = either(imported_by_library(frames), named_to_library(event))
    advice: text = either(import_advice(event), training_advice(event))

define:
  folder_of: function(path) return capture(path, "^(.*/)") end
  # The user's file that a library's import statement ran, if it lies beside the script.
  imported_by_library: |
    function(frames)
      local script = no_frame
      for _, frame in ipairs(frames) do
        if frame.python and frame.kind == "" then script = frame end
      end
      for i, frame in ipairs(frames) do
        local importer = frames[i + 1] or no_frame
        if frame.name == "<module>" and frame.kind == "" and importer.name == "<module>" and importer.kind == "library" and frame ~= script and
          folder_of(frame.file) == folder_of(script.file) then
          return capture(frame.file, "[^/]*$")
        end
      end
      return ""
    end
  # The file that CPython's "cannot import name" or "consider renaming" names, unless it is installed.
  own_file_in: |
    function(error)
      if not one_of(error.type_name, "ImportError", "AttributeError") then return "" end
      local path = capture(error.message, [[(?:\(|consider renaming ')(/[^()']+\.py)(?:\)|')]])
      return matches(path, [[-packages/|/lib(64)?/python|/__init__\.py$]]) and "" or capture(path, "[^/]*$")
    end
  named_to_library: function(error) return error.top.kind == "library" and own_file_in(error) or "" end

  import_advice: |
    function(error)
      if error.hiding_file ~= "" then
        return "Rename " .. error.hiding_file .. ". Python looks in the script's folder before it looks for installed modules."
      end
      local module = capture(error.message, [[module '(\w+)'.* has no attribute]])
      local file = either(own_file_in(error), capture(error.message, [['(\w+)' is not a package]]) ~= "" and
        capture(error.message, [['(\w+)' is not a package]]) .. ".py" or "",
        module ~= "" and find_frame(error.frames, function(f) return f.kind == "" and matches(f.file, "(^|/)" .. module .. [[\.py$]]) end) ~= no_frame and
        module .. ".py" or "")
      local is_circular = matches(error.message, "circular import")
      if file == "" then return "" end
      return "Python took that module from the file " .. file .. ". If you meant an installed package of that name, rename the file." ..
        (is_circular and " If not, two of your modules import each other: move one import into the function that needs it." or "")
    end

  training_advice: |
    function(error)
      local words = error.whole_message
      -- PyTorch's LossNLL.cpp
      local label = capture(words, [[^Target (-?\d+) is out of bounds]])
      if label ~= "" then
        return "A label is " .. label .. ", and labels must run from 0 to one less than the model's outputs. Renumber them, " ..
          (matches(label, "^-") and "or mark those to leave out with ignore_index, which is -100 unless set." or "or give the model more classes (num_labels).")
      end
      -- TensorAdvancedIndexing.cpp
      if matches(words, "^index out of range in self") and has_function(error.frames, "^embedding$") then
        return "An id is outside an embedding's table. After adding tokens, call model.resize_token_embeddings(len(tokenizer)). " ..
          "If the input is longer than the model's positions, truncate it."
      end
      -- TensorShape.cpp, and collate.py
      if matches(words, "^stack expects each tensor to be equal size|^each element in list of batch should be of equal size|^Trying to resize storage that is not resizable") and
        has_file(error.frames, [[_utils/collate\.py]]) then
        return "The samples of one batch differ in size. Pad or resize them in the data set, or give the loader a collate_fn that does."
      end
      -- c10d's reducer.cpp
      if matches(words, "^Expected to have finished reduction in the prior iteration") then
        return "Some parameters got no gradient in the last step; TORCH_DISTRIBUTED_DEBUG=DETAIL names them. Remove or freeze them, or set " ..
          (has_file(error.frames, "lightning/") and 'strategy="ddp_find_unused_parameters_true".' or
           has_file(error.frames, [[transformers/trainer\.py]]) and "ddp_find_unused_parameters=True." or "find_unused_parameters=True.")
      end
      -- torch/nn/modules/module.py
      local prefix = capture(words, [[key\(s\) in state_dict: "(module|_orig_mod)\.]])
      if prefix ~= "" then
        return (prefix == "module" and "DistributedDataParallel and DataParallel put" or "torch.compile puts") .. ' "' .. prefix ..
          '." before each key. Save and load the state of model.' .. prefix .. ", or take that prefix off the checkpoint's keys."
      end
      -- CPython's json/decoder.py
      if error.type_name == "JSONDecodeError" and matches(words, "^Extra data: line ([2-9]|1\\d)") then
        return "The text holds more than one JSON value. If it has one on each line, call json.loads for each line."
      end
      return ""
    end
