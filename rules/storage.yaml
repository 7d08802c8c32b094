# File systems that fail, and files that are damaged. everyday.yaml says what a sign is.

causes:
  job.storage: A file system failed, with an I/O error, a stale handle or a read-only mount.
  job.corrupt-file: A checkpoint or a data file is cut short, corrupt or not in the expected format.

rules:
  - id: file-system-failed
    cause: job.storage
    pattern: # glibc's strerror
      - '[\]:] Input/output error' # EIO
      - '[\]:] Remote I/O error' # EREMOTEIO
      - '[\]:] Stale (?:NFS )?file handle' # ESTALE
      - '[\]:] Read-only file system' # EROFS
      - '[\]:] Structure needs cleaning' # EUCLEAN, from ext4 and XFS
      - '[\]:] Transport endpoint is not connected' # ENOTCONN, from a FUSE mount whose daemon has died
      - '[\]:] Cannot send after transport endpoint shutdown' # ESHUTDOWN, from an evicted Lustre client
      - '[\]:] No locks available' # ENOLCK, from NFS without its lock manager
      # The same words in quotes, from HDF5 and from Rust's io::Error
      - 'message(?: =|:) .(?:(?:Input/output|Remote I/O) error|Stale file handle|Read-only file system|No locks available)'
    unless: 'NCCL|UCX|ibv_|termios|ioctl|/dev/(?:tty|pts|nvidia)|NVRM|/sys/|/proc/'
    event: [python_error, exit_status]
    let:
      sign: sign_for(event, "file-system-failed")
      path: path_in(words_of(event, sign))
      error: capture(sign.text, "Input/output error|Remote I/O error|Stale.*? handle|Read-only file system|Structure needs cleaning|No locks available|[\\w ]*ransport endpoint [a-z ]+")
      is_read_only: matches(error, "Read-only")
      # A write to a terminal that has closed gives EIO too.
      may_be_terminal: path == "" and matches(error, "Input/output")
    when: >-
      sign.exists and is_seen_to_fail(event) and
      (path ~= "" or matches(error, "Stale|Read-only|Structure|locks") or
       kind == "python_error" and (not matches(error, "endpoint") or has_function(frames, "^(open|read|load|save)$"))) and
      not (may_be_terminal and has_file(frames, "/(tqdm|rich|pexpect)/|/(pty|getpass)\\.py"))
    fallback: true
    confidence: likely
    certain_when: kind == "python_error" and path ~= ""
    retry: true
    retry_when: not is_read_only and not matches(error, "Structure|locks")
    summary: >-
      The file system {path == "" and "" or "of " .. path .. " "}{is_read_only and "is read-only" or "failed"}{in_site}{is_read_only and "." or colon(capture(error, "\\S.*"))}
    cite: sign
    evidence:
      - when: may_be_terminal
        text: The error names no file. Printing to a terminal that has closed gives the same error.
    fixes:
      - when: is_read_only
        text: Write to another folder, or mount this one read-write. HF_HOME, TORCH_HOME and TRITON_CACHE_DIR move the caches.
      - when: is_read_only
        text: If it was writable before, Linux remounted it after an error. {look_as_root} in dmesg.
      - when: matches(error, "Stale")
        text: Another node may have replaced or deleted the file. Let only one rank write it, and give each node its own cache folder.
      - when: matches(error, "locks")
        text: This mount cannot lock files. Put caches and databases on a local disk. For HDF5, set HDF5_USE_FILE_LOCKING=FALSE.
      - when: matches(error, "not connected")
        text: The mount's FUSE daemon has ended. Mount it again.
      - when: not is_read_only
        text: '{look_as_root} in dmesg on that node for errors of the disk or the file server. findmnt -T {either(path, "PATH")} names the mount.'
      - when: not is_read_only
        text: Resume from the last checkpoint. If it recurs, copy the data to a local disk first.
    examples:
      match:
        - {log: "OSError: [Errno 5] Input/output error: '/data/a.tar'", verdict: job.storage, says: file system of /data/a.tar failed}
        - 'OSError: [Errno 121] Remote I/O error'
        - {log: 'OSError: [Errno 116] Stale file handle', says: only one rank}
        - {log: "OSError: [Errno 30] Read-only file system: '/ckpt'", says: of /ckpt is read-only}
        - {log: "cp: cannot stat '/data/a': Structure needs cleaning\nProcess finished with exit code 1", says: of /data/a failed}
        - "OSError: [Errno 107] Transport endpoint is not connected: '/mnt/bucket'"
        - "BrokenPipeError: [Errno 108] Cannot send after transport endpoint shutdown: '/lustre/a'"
        - {log: "OSError: [Errno 37] No locks available", verdict: job.storage, says: cannot lock files}
        - {log: "OSError: Can't read data (file read failed: filename = '/d/a.h5', errno = 5, error message = 'Input/output error')", verdict: job.storage, says: of /d/a.h5 failed}
      no_match:
        - "cannot register the buffer: Input/output error\nSegmentation fault (core dumped)"
        - 'OSError: [Errno 107] Transport endpoint is not connected'
        - "mkdir: cannot create directory '/home/a': Read-only file system"
        - "File \"/env/site-packages/tqdm/std.py\", line 9, in fp_write\nOSError: [Errno 5] Input/output error"

  - id: corrupt-file
    cause: job.corrupt-file
    pattern:
      # PyTorch's inline_container.cc and serialization.cpp
      - 'PytorchStreamReader failed reading (?:zip archive|file)'
      - 'unexpected EOF, expected \d+ more bytes'
      - 'OSError: \[Errno 22\] Invalid argument$' # its reader seeks before the start of a small, cut archive
      # safetensors' tensor.rs
      - 'Error while deserializing header: '
      # CPython's _pickle.c, zipfile, gzip, tarfile and zlib
      - 'pickle data was truncated'
      - 'UnpicklingError: invalid load key'
      - 'EOFError: Ran out of input'
      - 'BadZipFile: '
      - 'BadGzipFile: '
      - 'Compressed file ended before the end-of-stream marker'
      - 'ReadError: (?:unexpected end of data|file could not be opened successfully)'
      - 'Error -[35] while decompressing data'
      # NumPy's format.py and npyio.py
      - 'EOFError: No data left in file'
      - 'EOF: reading array '
      - 'Failed to read all data for array'
      - 'mmap length is greater than file size'
      # Pillow's ImageFile.py and Image.py
      - 'image file is truncated'
      - 'OSError: Truncated File Read'
      - 'data stream (?:contents )?when reading image file'
      - 'cannot identify image file'
      # Arrow's Parquet reader
      - 'Parquet magic bytes not found'
      - 'Parquet file size is \d+ bytes'
      - 'Corrupt snappy compressed data'
      # HDF5
      - 'open file \((?:truncated file|file signature not found)'
      # TensorFlow's record_reader.cc
      - '(?:corrupted|truncated) record at \d'
      # TensorFlow's format.cc and tensor_bundle.cc, and ONNX Runtime
      - 'not an sstable \(bad magic number\)'
      - 'Checksum does not match: stored '
      - 'Protobuf parsing failed'
      # PyTorch's serialization.py and hub.py
      - 'Invalid magic number; corrupt file'
      - 'invalid hash value \(expected '
      - 'storage has wrong (?:byte )?size: expected' # PyTorch's serialization.cpp
      # Arrow's IPC reader, which datasets uses for its cache, and its Parquet reader
      - 'Expected to be able to read \d+ bytes for message body|Tried reading schema message, was null or length 0'
      - 'Not an Arrow file|Couldn.t deserialize thrift'
      - 'Error parsing message with type .(?:onnx|tensorflow|sentencepiece)\.' # Protocol Buffers
      - 'could not parse ModelProto from|model_proto->ParseFromArray' # SentencePiece
      - 'config file at .* is not a valid JSON file' # Transformers
      - 'Invalid data found when processing input' # FFmpeg
      - 'Error opening .*: (?:Format not recognised|Supported file format but file is malformed)' # soundfile
      - 'cloned a repository without having git-lfs installed' # Transformers 4 and Diffusers
      - 'data is not within the file bounds' # llama.cpp's model loader
    event: [python_error, exit_status]
    let:
      sign: sign_for(event, "corrupt-file")
      words: words_of(event, sign)
      path: >-
        either(capture(words, [[(?:image file|input source|file:?) '([^'<\n]+)']]),
          capture(words, [[(?:^|[\s'"])([\w./~-]+\.(?:pth?|ckpt|bin|safetensors|np[yz]|pkl|parquet|h5|tfrecords?|jpe?g|png|tar|zip|gz|arrow|onnx|model|json|mp[34]|wav|flac))\b]]))
      format: >-
        has_file(frames, "torch/serialization\\.py") and "PyTorch checkpoint" or
        choose(sign.text, {{"Arrow file|message body|schema message", "Arrow file"}, {"processing input|Error opening", "media file"},
          {"ModelProto|model_proto|file bounds", "model file"}, {"Pytorch|more bytes|storage has", "PyTorch checkpoint"}, {"deserializing", "safetensors file"}, {"image|File Read", "image"},
          {"[Pp]ickl|out of input", "pickle"}, {"array|No data left", "NumPy file"}, {"Parquet|thrift", "Parquet file"}, {"open file \\(", "HDF5 file"},
          {"record at", "TFRecord file"}, {"Zip|Gzip|ompress|ReadError", "archive"}, {"", "file"}})
      is_sample: one_of(format, "image", "media file", "TFRecord file") or has_function(frames, "^__getitem__$") and not matches(format, "checkpoint")
      # Transformers' Trainer, and Lightning's checkpoint_connector.py
      is_resumed: has_function(frames, "^(_load_from_checkpoint|_load_optimizer_and_scheduler|_load_rng_state|resume_start)$")
      may_be_other_format: matches(words, "load key|too large|TooLarge|[Nn]ot a (zip|ZIP|gzip)|cannot identify|signature not|magic bytes|opened successfully|Not an Arrow|ModelProto|model_proto|Invalid data found|not recognised")
    # multiprocessing unpickles from a pipe, which ends early when the other process dies.
    when: >-
      sign.exists and is_seen_to_fail(event) and not matches(frames[1] and frames[1].file or "", "multiprocessing/|distributed_c10d|urllib3/") and
      (not matches(sign.text, "Errno 22") or matches(frames[1] and frames[1].file .. ":" .. frames[1].name or "", "torch/serialization\\.py:__init__"))
    fallback: true
    confidence: likely
    summary: >-
      The {format} {path ~= "" and path or "that was read" .. in_site} is cut short{may_be_other_format and ", corrupt or in another format" or " or corrupt"}.
    cite: sign
    fixes:
      - when: matches(words, "load key, 'v'|\\(b've'\\)|too large|TooLarge|git-lfs")
        text: Look at the file with head -c 200. If it is a Git LFS pointer, run git lfs pull.
      - when: matches(words, "load key, '<'|\\(b'<")
        text: The file starts like HTML, so a download saved an error page. Download it again.
      - when: is_sample
        text: Open every file of the data set once to find the damaged ones, and replace or skip them.
      - when: is_resumed
        text: >-
          The checkpoint to resume from is damaged, most often because the last run was killed or filled its disk as it saved.
          Move it out of the output folder, or name the one before it.
      - when: not is_sample and not is_resumed
        text: Compare the size of {either(path, "the file")} with a good copy's. Delete it and download it again, or resume from an earlier checkpoint.
      - when: not is_sample and not is_resumed
        text: If the job wrote it, let one rank save to a temporary name and then rename it. A kill or a full disk then leaves the old file whole.
    examples:
      match:
        - {log: 'RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory', verdict: job.corrupt-file}
        - 'RuntimeError: PytorchStreamReader failed reading file data/2: invalid header or archive is corrupted'
        - 'RuntimeError: unexpected EOF, expected 30 more bytes. The file might be corrupted.'
        - "File \"/env/site-packages/torch/serialization.py\", line 9, in __init__\nOSError: [Errno 22] Invalid argument"
        - {log: 'safetensors._safetensors_rust.SafetensorError: Error while deserializing header: header too large', says: git lfs pull}
        - '_pickle.UnpicklingError: pickle data was truncated'
        - log: |
            File "/env/site-packages/transformers/trainer.py", line 9, in _load_from_checkpoint
            safetensors._safetensors_rust.SafetensorError: Error while deserializing header: incomplete metadata, file not fully covered
          says: name the one before it
        - {log: "_pickle.UnpicklingError: invalid load key, '<'.", says: error page}
        - 'EOFError: Ran out of input'
        - "zipfile.BadZipFile: File is not a zip file\nProcess finished with exit code 1"
        - "gzip.BadGzipFile: Not a gzipped file (b'<h')\nProcess finished with exit code 1"
        - 'EOFError: Compressed file ended before the end-of-stream marker was reached'
        - 'tarfile.ReadError: unexpected end of data'
        - 'tarfile.ReadError: file could not be opened successfully:'
        - "zlib.error: Error -3 while decompressing data: invalid distance too far back\nProcess finished with exit code 1"
        - 'EOFError: No data left in file'
        - 'ValueError: EOF: reading array header, expected 118 bytes got 30'
        - 'ValueError: Failed to read all data for array. Expected (100, 100) = 10000 elements, could only read 4984 elements.'
        - 'ValueError: mmap length is greater than file size'
        - 'OSError: image file is truncated (26 bytes not processed)'
        - 'OSError: Truncated File Read'
        - 'OSError: broken data stream when reading image file'
        - 'OSError: unrecognized data stream contents when reading image file'
        - {log: "PIL.UnidentifiedImageError: cannot identify image file 'cats/7.jpg'", says: The image cats/7.jpg is}
        - 'OSError: Parquet magic bytes not found in footer. Either the file is corrupted or this is not a parquet file.'
        - {log: "OSError: Could not open Parquet input source 'a.parquet': Parquet file size is 0 bytes", says: Parquet file a.parquet}
        - 'OSError: Corrupt snappy compressed data.'
        - 'OSError: Unable to synchronously open file (truncated file: eof = 21024, sblock->base_addr = 0, stored_eof = 42048)'
        - 'OSError: Unable to synchronously open file (file signature not found)'
        - 'tensorflow.python.framework.errors_impl.DataLossError: corrupted record at 0'
        - 'tensorflow.python.framework.errors_impl.DataLossError: truncated record at 4096'
        - 'DataLossError: Unable to open table file a.ckpt: DATA_LOSS: not an sstable (bad magic number)'
        - 'DataLossError: Checksum does not match: stored 1 vs. calculated on the restored bytes 2'
        - 'RuntimeError: Load model from a.onnx failed:Protobuf parsing failed.'
        - 'RuntimeError: Invalid magic number; corrupt file?'
        - 'RuntimeError: invalid hash value (expected "0676ba61", got "e3b0c442")'
        - 'RuntimeError: storage has wrong byte size: expected 4096 got 12'
        - 'OSError: Expected to be able to read 4096 bytes for message body, got 12'
        - {log: "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\npyarrow.lib.ArrowInvalid: Tried reading schema message, was null or length 0", verdict: job.corrupt-file, says: Arrow file}
        - {log: "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\npyarrow.lib.ArrowInvalid: Not an Arrow file", verdict: job.corrupt-file}
        - 'OSError: Couldn''t deserialize thrift: TProtocolException: Invalid data'
        - 'google.protobuf.message.DecodeError: Error parsing message with type ''onnx.ModelProto'''
        - {log: "RuntimeError: Internal: could not parse ModelProto from m/tokenizer.model", verdict: job.corrupt-file, says: m/tokenizer.model}
        - 'RuntimeError: Internal: src/sentencepiece_processor.cc(1101) [model_proto->ParseFromArray(serialized.data(), serialized.size())]'
        - {log: "OSError: It looks like the config file at '/m/config.json' is not a valid JSON file.", verdict: job.corrupt-file, says: /m/config.json}
        - {log: "av.error.InvalidDataError: [Errno 1094995529] Invalid data found when processing input: '/d/a.mp4'", verdict: job.corrupt-file, says: media file /d/a.mp4}
        - 'soundfile.LibsndfileError: Error opening ''/d/a.wav'': Format not recognised.'
        - {log: "OSError: You seem to have cloned a repository without having git-lfs installed.", verdict: job.corrupt-file, says: git lfs pull}
        - "error loading model: tensor 'a.weight' data is not within the file bounds, model is corrupted or incomplete\nProcess finished with exit code 1"
      no_match:
        - 'OSError: [Errno 22] Invalid argument'
        - 'left out 7.jpg: image file is truncated'
        - "File \"/usr/lib/python3.11/multiprocessing/spawn.py\", line 9, in _main\nEOFError: Ran out of input"
        - 'RuntimeError: PytorchStreamReader failed locating file constants.pkl: file not found'
