causes:
  dist.timeout: A collective timed out, or the ranks disagree on their collectives.
  dist.peer-died: This rank only lost its connection to another rank, and the log lacks the first failure.
  dist.network: The ranks could not reach each other, over sockets, InfiniBand, P2P or the rendezvous.
  dist.duplicate-gpu: Two ranks chose the same GPU, which NCCL refuses.

events:
  collective_timeout:
    operation: text
    sequence: number
    milliseconds: number
    elements: number
  peer_gone: {}
  rank_identity: # a line that says which rank a host or a pid is
    world_size: number
  silent_ranks: # a minority of the ranks, whose end no log or recording shows
    ranks: text
    number_of_ranks: number
    hosts: text # those that are known
    number_of_hosts: number
    has_recordings: flag

define:
  # From PyTorch 2.15, the NCCL watchdog logs its reason and calls abort(), with no exception.
  aborted_for: |
    function(crash, reason)
      return crash.recorded and crash.signal == "SIGABRT" and not crash.from_outside and seen(reason, function(r)
        return matches(r.text, "Aborting process on rank") and not (r.rank < crash.rank or r.rank > crash.rank) and not went_on(r, 20)
      end)
    end
  # The collective in which an exception was raised. DDP waits for its own at the end of backward.
  collective_of: |
    function(raised)
      if raised.kind ~= "python_error" then return "" end
      local name = find_frame(raised.frames, function(f) return matches(f.file, "distributed_c10d\\.py$") end).name
      return has_function(raised.frames, "^_engine_run_backward$") and name == "" and "backward" or
        matches(name, "send|recv|monitored") and "" or name
    end
  is_of_gloo: >-
    function(event) return matches(event.text, "(?i)gloo|ms for (recv|send) operation|monitoredBarrier|pair closure|connectFullMesh") end
  # These libraries try every device, complain of those that they cannot set up, and use the rest.
  worked_past: |
    function(event)
      return matches(event.text, "UCX +ERROR.*ibv_(create|alloc|query)|NET/OFI.*Unable to find") and
        event.progress_after > 0 and not failure_after(event).exists
    end

messages:
  - id: torchrun-failure-entry # torch/distributed/elastic/multiprocessing/errors
    event: rank_identity
    pattern: '^\s+host\s+: (?P<host>[\w.-]+)\s*$'
    details: ['^\s+rank\s+: (?P<rank>\d+) \(local_rank', '^\s+exitcode\s+: \S+ \(pid: (?P<pid>\d+)\)']
    within: 2
    examples: {match: ["  host      : node7\n  rank      : 9 (local_rank: 1)"]}
  - id: rank-introduces-itself # NCCL's init.cc, and Lightning's distributed.py
    event: rank_identity
    pattern:
      - '^(?P<host>[\w.-]+):\d+:\d+ \[\d+\] NCCL INFO (?:\w+ )?comm \S+ rank (?P<rank>\d+) nranks (?P<world_size>\d+) .*Init COMPLETE'
      - 'Initializing distributed: GLOBAL_RANK: (?P<rank>\d+), MEMBER: \d+/(?P<world_size>\d+)'
    examples:
      match:
        - 'node7:812:840 [1] NCCL INFO comm 0x1 rank 9 nranks 16 cudaDev 1 busId 3b000 - Init COMPLETE'
        - 'Initializing distributed: GLOBAL_RANK: 1, MEMBER: 2/4'
  - id: collective-timeout
    event: collective_timeout
    pattern:
      - '[Cc]aught collective operation timeout' # PyTorch's ProcessGroupNCCL.cpp, as are the next four
      - 'Work WorkNCCL.* timed out in blocking wait'
      - 'Timeout at NCCL work|failure detected by watchdog at work'
      - 'watchdog got stuck for|Heartbeat monitor timed out'
      - 'First PG on this rank that detected no heartbeat'
      - '\[TC\]\[rank=(?P<rank>\d+)\]\S* Operation timed out after (?P<milliseconds>\d+) ms' # c10d::nccl2, from PyTorch 2.15
      - 'Aborting process on rank (?P<rank>\d+) due to timeout' # the same
      - 'NCCL (?:operation |communicator )?timed out'
      - 'Timed out waiting \d+ms for (?:recv|send) operation' # Gloo
      - 'failed to pass monitoredBarrier' # PyTorch's ProcessGroupGloo.cpp
      - 'waiting for remainder of ranks for more than' # Horovod's stall_inspector.cc
      - 'One or more rank .*stalled for longer' # the same
      - 'TimeoutError.*(?:barrier|all_?reduce|collective)'
      - 'Timed out waiting for (?:all )?(?:ranks|workers)'
      - 'rendezvous.*to unblock.* may be stuck' # XLA's rendezvous.cc
      - 'Termination timeout for .*rendezvous|Barrier timed out' # XLA
      - 'RPC call to \w+ timed out' # vLLM
    unless: '(?i)timeout (?:is|=|set)'
    details: ['\bRank (?P<rank>\d+)\]', 'OpType=(?P<operation>\w+)', 'SeqNum=(?P<sequence>\d+)', 'NumelIn=(?P<elements>\d+)', '(?:Timeout\(ms\)=|waiting )(?P<milliseconds>\d+)']
    examples:
      match:
        - 'Watchdog caught collective operation timeout: NCCL operation timed out'
        - 'Work WorkNCCL(SeqNum=9) timed out in blocking wait.'
        - 'Timeout at NCCL work: 9'
        - 'failure detected by watchdog at work sequence id: 9'
        - 'ProcessGroupNCCL''s watchdog got stuck for 600 seconds'
        - 'Heartbeat monitor timed out!'
        - 'First PG on this rank that detected no heartbeat of its watchdog.'
        - '[TC][rank=0][name=0] Operation timed out after 600012 ms'
        - 'Aborting process on rank 0 due to timeout - collective operation timed out'
        - 'NCCL operation timed out'
        - 'Timed out waiting 1800000ms for send operation to complete'
        - 'Rank 1 failed to pass monitoredBarrier in 2000 ms'
        - 'and are waiting for remainder of ranks for more than 60 seconds.'
        - 'One or more rank (marked by "!") is stalled for longer than 60 seconds. Will shutdown.'
        - 'TimeoutError: barrier'
        - 'Timed out waiting for all ranks'
        - 'waiting for rendezvous to unblock and may be stuck'
        - 'Termination timeout for `first call to rendezvous` exceeded'
        - 'DEADLINE_EXCEEDED: Barrier timed out.'
        - 'TimeoutError: RPC call to execute_model timed out.'
  - id: peer-gone
    event: peer_gone
    pattern:
      - '(?i)Connection (?:closed|reset) by (?:remote )?peer' # Gloo, NCCL
      - 'remote process exited|ncclRemoteError|NCCL_ERROR_REMOTE_ERROR' # NCCL's result 6
      - 'NCCL communicator was aborted' # PyTorch
      - '(?:Observed|Received) (?:a |flight recorder )?dump signal' # PyTorch
      - 'Socket recv failed while polling' # NCCL's proxy.cc
      - '(?i)gloo.*(?:Broken pipe|Socket (?:unexpectedly )?closed|Read error)'
      - '[Ff]ailed to recv, got 0 bytes|Connection was likely closed' # PyTorch's TCPStore, as is the next
      - '(?:sendBytes|recvValue\w*) failed on|TCPStore server has shut down'
      - 'RendezvousClosedError' # torchrun
      - 'Horovod has been shut down' # Horovod's common.h
      - 'another task died|Terminating process because the (?:JAX distributed|coordinat)' # XLA
      - 'RayActorError|ActorDiedError|A worker died or was killed' # Ray
      - 'Worker proc \S+ died unexpectedly' # vLLM
      - '[OP]RTE has lost communication' # Open MPI
    unless: 'NCCL INFO|urllib|requests\.|HTTP|wandb|ProtocolError|Retrying|ssh|ConnectionResetError|Errno 104'
    examples:
      match:
        - 'Connection closed by peer [10.0.0.2]:4000'
        - 'NCCL WARN socketProgress: Connection closed by remote peer n2<4000>'
        - 'NCCL Error 6: remote process exited or there was a network error'
        - 'ncclRemoteError: A call failed'
        - 'NCCL communicator was aborted on rank 1.'
        - 'Received a dump signal due to a collective timeout from rank 3'
        - 'NCCL WARN Socket recv failed while polling for opId=0x1'
        - '[gloo/transport/tcp/pair.cc:589] Read error [10.0.0.2]:4000'
        - 'Failed to recv, got 0 bytes. Connection was likely closed.'
        - '[c10d] sendBytes failed on SocketImpl(fd=9)'
        - 'maybe TCPStore server has shut down too early'
        - 'RendezvousClosedError: closed'
        - 'Horovod has been shut down.'
        - 'Terminating process because the JAX distributed service detected fatal errors.'
        - 'ray.exceptions.ActorDiedError: The actor died'
        - 'A worker died or was killed while executing a task'
        - 'Worker proc VllmWorker-1 died unexpectedly, shutting down executor.'
        - 'ORTE has lost communication with a remote daemon.'
        - 'cupy_backends.cuda.libs.nccl.NcclError: NCCL_ERROR_REMOTE_ERROR'
        - 'This most likely indicates that another task died; see the other task logs for more details.'
        - 'ray.exceptions.RayActorError: The actor died unexpectedly before finishing this task.'

shared:
  waiting: &waiting {standing: '"waiting"', story: '"could not reach a peer"'}
  network-fixes: &network-fixes
    - when: not is_of_gloo(event)
      text: Rerun with NCCL_DEBUG=INFO, which shows the interface and the transport that each rank chose.
    - Name the interface that joins the nodes, in {is_of_gloo(event) and "" or "NCCL_SOCKET_IFNAME and "}GLOO_SOCKET_IFNAME, and check the firewall between them.
  timeout-log: &timeout-log '[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600010 milliseconds'

rules:
  - id: duplicate-gpu
    cause: dist.duplicate-gpu
    pattern:
      - 'Duplicate GPU detected(?: ?: rank (?P<rank>\d+) and rank (?P<other>\d+))?' # NCCL's init.cc
      - 'Multiple Ranks are using the same GPU/Partition\. Set' # from NCCL 2.30
    fields: {other: number}
    role: primary
    confidence: certain
    summary: '{known(other) and "Ranks " .. number(rank) .. " and " .. number(other) or "Two ranks"} chose the same GPU.'
    fixes:
      - Call torch.cuda.set_device(int(os.environ["LOCAL_RANK"])) before init_process_group and before any collective.
      - Start no more ranks on a node than it has GPUs, and let each rank see all of them or a different one.
    examples:
      match:
        - 'NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 3b000'
        - 'NCCL WARN Multiple Ranks are using the same GPU/Partition. Set NCCL_MULTI_RANK_GPU_ENABLE=1 to enable this configuration.'
      no_match: ['NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 1 - Init COMPLETE']

  - id: invalid-nccl-usage
    cause: dist.duplicate-gpu
    event: nccl_error
    when: result == "ncclInvalidUsage"
    role: symptom
    confidence: possible
    summary: NCCL refused how it was used{at_site}. Two ranks on one GPU is the usual reason.
    fixes:
      - Rerun with NCCL_DEBUG=WARN, which prints the reason.
      - Call torch.cuda.set_device(int(os.environ["LOCAL_RANK"])) before any collective.
    examples:
      match: ['RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:957, invalid usage, NCCL version 21.0.3']
      no_match: ['NCCL version 2.10.3+cuda11.3']

  - id: port-in-use
    cause: dist.network
    pattern:
      # c10d's socket.cpp, and libuv's name for the error
      - 'server socket has failed to (?:listen|bind)'
      - 'EADDRINUSE'
      # strerror, as PyTorch, NCCL, Gloo and pyzmq pass it on
      - 'RuntimeError: Address already in use'
      - '(?:c10d|TCPStore|NCCL|gloo|Dist\w+Error|ZMQError).*[Aa]ddress already in use'
    when: raised or not went_on(event, 1) and (not warned or not failure_after(event).exists and not matches(text, "\\[::\\]"))
    let: {port: 'capture(text, [[(?:port: |\]:|0\.0:)(\d+)]])'}
    confidence: likely
    retry: true
    summary: The rendezvous port{port == "" and "" or " " .. port} is already in use.
    fixes:
      - Choose another, with torchrun --master-port or MASTER_PORT. On one node, torchrun --standalone picks a free one.
      - A job that is still running, or was left over, may hold it. ss -ltnp shows which.
    examples:
      match:
        - 'DistNetworkError: The server socket has failed to listen on any local network address. port: 29500'
        - 'RuntimeError: useIpv6: 0, code: -98, name: EADDRINUSE, message: address already in use'
        - 'RuntimeError: Address already in use'
        - 'zmq.error.ZMQError: Address already in use (addr=''tcp://10.0.0.2:4000'')'
      no_match: ['Using port 29500']

  - id: infiniband-failure
    cause: dist.network
    let: *waiting
    pattern:
      - 'NET/IB(?:/GIN)? ?: (?:\w+: )?Got (?:completion|CQE with error)' # NCCL's net_ib, as are the next three
      - 'NET/IB ?: (?:Got async (?:fatal )?event|\S+ async fatal event)'
      - 'communicator encountered a fatal error \(detected in'
      - 'NCCL WARN.*Call to ibv_\w+ failed'
      - 'NCCL WARN.*NET/OFI.*(?:[Ee]rror|Unable)' # aws-ofi-nccl
      - 'IBV_WC_RETRY_EXC_ERR|(?i:transport retry count(?:er)? exceeded)' # libibverbs, UCX
      - 'UCX +ERROR.*(?:ibv_|connect|no active messages)' # UCX
    when: >-
      not went_on(event, 3) and not worked_past(event) and
      not matches(text, "client reregistration|GID table|port active|ibv_open_device|ibv_get_device_list|initialization failed")
    confidence: likely
    retry: true
    summary: The InfiniBand transport failed{matches(text, "(?i)(status=|error )12\\b|retry.(count|exc)") and ", since a peer did not answer in time" or ""}.
    fixes:
      - when: matches(text, "ibv_(reg_mr|create)")
        text: Allow locked memory with ulimit -l unlimited, or docker run --ulimit memlock=-1.
      - when: not matches(text, "ibv_(reg_mr|create)")
        text: See first whether the peer's process died. If not, check its link with ibstat, and raise NCCL_IB_TIMEOUT to 22.
      - On RoCE, check NCCL_IB_GID_INDEX and NCCL_IB_HCA. NCCL_IB_DISABLE=1 tells whether InfiniBand is at fault.
    examples:
      match:
        - 'NCCL WARN NET/IB : Got completion from peer 10.0.0.2<4000> with error 12, opcode 0'
        - 'NCCL WARN NET/IB: Got CQE with error (devIndex=0)'
        - 'NCCL WARN NET/IB/GIN: Got completion from peer n2 with status=12'
        - 'NCCL WARN NET/IB : mlx5_3:1 async fatal event on QP (0x1): local access violation'
        - 'NCCL WARN NET/IB : Got async event : port error'
        - 'NCCL WARN communicator encountered a fatal error (detected in ncclIbTest)'
        - 'NCCL WARN Call to ibv_reg_mr failed'
        - 'NCCL WARN NET/OFI Request completed with error'
        - 'Transport retry count exceeded on mlx5_0:1'
        - 'UCX  ERROR no active messages transport to n2'
        - 'status=IBV_WC_RETRY_EXC_ERR(12)'
      no_match:
        - 'NCCL INFO NET/IB : No device found.'
        - 'NCCL WARN NET/IB : mlx5_0:1 Got non-fatal async event: port error(10)'
        - {log: "UCX  ERROR mlx5_2: ibv_create_qp() failed: Operation not supported\nsum of all ranks is 28", verdict: none}

  - id: cannot-connect
    cause: dist.network
    let: *waiting
    pattern:
      - 'NCCL WARN.*[Cc]onnect(?:ion)? (?:to .* failed|returned|refused|timed out)' # NCCL's socket.cc, as are the next three
      - 'NCCL WARN.*(?:No route to host|Network is unreachable|wrong magic)'
      - 'NCCL WARN.*Net : .*fail'
      - 'socket(?:Start|Poll)Connect.*(?:fail|returned|exceeded)'
      - 'NCCL WARN.*no socket interface found|Bootstrap : no socket' # bootstrap.cc
      - 'NCCL WARN.*(?:Could not enable P2P|peer access is not supported|peer mapping resources)' # p2p.cc
      - 'NCCL WARN.*(?:failed to open CUDA IPC|Could not get Cuda IPC)'
      - 'NCCL WARN.*Could not find (?:a path|real path)' # its topology search
      - 'Proxy Call to rank \d+ failed \(Connect\)' # proxy.cc
      - 'client socket has (?:timed out|failed to connect to any)|connect\(\) timed out' # c10d, as are the next three
      - 'Timed out (?:after \d+ seconds waiting for clients|initializing process group)'
      - 'network addresses of .* cannot be retrieved'
      - '(?:RuntimeError|Dist\w+Error): (?:Socket Timeout|Connection refused|No route to host|Network is unreachable)'
      - '(?:RuntimeError|Dist\w+Error|ValueError): (?:host not found|Name or service not known|Cannot assign requested address)'
      - 'Rendezvous(?:Connection|Timeout)Error|connection to the C10d store has failed' # torchrun
      - 'connectFullMesh failed|Unable to find (?:address|interface) for' # Gloo, as is the next
      - 'gloo.*connect \[.*(?:refused|unreachable|timed out|No route)|[Gg]loo.*Connect timeout'
      - 'Unable to find a set of common' # horovodrun
      - 'failed to TCP connect to a peer|was unable to reliably start one or more daemons' # Open MPI, as is the next
      - 'pair of MPI processes are unable to reach'
      - 'ssh: connect to host .* port' # OpenSSH
      - 'Failed to connect to (?:the )?(?:GCS|coordination service)' # Ray, XLA
      - 'DEADLINE_EXCEEDED.*(?:RegisterTask|Connect)' # XLA
      # NCCL's net.cc, torch/distributed/elastic/utils/distributed.py, and Ray's services.py
      - 'NCCL WARN.*Failed to initialize any NET plugin'
      - 'timed out waiting for all \d+ members to join'
      - 'ConnectionError: Could not find any running Ray instance'
      - 'unsupported gloo device|non-zero status: \d+ (?:building transport map|connect EPS) failed' # PyTorch, and NVSHMEM
    event: python_error
    when: >-
      kind == "python_error" and not ordinary and has_function(frames, "rendezvous|^(init_process_group|_create_c10d_store)$") and
        matches(text, "(?i)connect|socket|timed? ?out|resolution|unreachable") and not matches(text, "(?i)in use|by peer|listen") or
      kind ~= "python_error" and (raised or not went_on(event, 1) and not (warned and matches(text, "IPv6|retry")))
    confidence: likely
    retry: true
    summary: The ranks could not connect to each other{in_site}.
    fixes:
      - when: matches(text, "P2P|peer (access|mapping)|IPC")
        text: Set NCCL_P2P_DISABLE=1. If that helps, have ACS or the IOMMU turned off, which block traffic between GPUs.
      - when: not matches(text, "NCCL|P2P")
        text: Check that every node was started, with the same MASTER_ADDR, port and number of nodes, and that the others can reach that port.
      - *network-fixes
    examples:
      match:
        - 'NCCL WARN socketFinalizeAccept: wrong magic 1 != 2'
        - 'NCCL WARN Call to connect failed: No route to host'
        - 'NCCL WARN Net : Call to recv from 10.0.0.2<4000> failed : Bad address'
        - 'socketPollConnect: connect returned Connection refused, exceeded error retry count (35)'
        - 'NCCL WARN Bootstrap : no socket interface found'
        - 'NCCL WARN Cuda failure ''peer access is not supported between these two devices'''
        - 'NCCL WARN failed to open CUDA IPC handle : 1 invalid argument'
        - 'NCCL WARN Could not find real path of /sys/class/pci_bus/0000:00'
        - 'NCCL WARN Proxy Call to rank 1 failed (Connect)'
        - 'The client socket has timed out after 900s while trying to connect to (n1, 29500).'
        - 'RuntimeError: The network addresses of (n1, 29500) cannot be retrieved'
        - 'RuntimeError: Socket Timeout'
        - 'ValueError: host not found: Name or service not known'
        - 'RendezvousConnectionError: The connection to the C10d store has failed.'
        - 'Gloo connectFullMesh failed with x'
        - 'Unable to find address for: eth7'
        - '[gloo/transport/tcp/pair.cc:799] connect [10.0.0.2]:4000: Connection refused'
        - 'Unable to find a set of common task-to-task communication interfaces'
        - 'ORTE was unable to reliably start one or more daemons.'
        - 'At least one pair of MPI processes are unable to reach each other'
        - 'ssh: connect to host n2 port 22: Connection refused'
        - 'Failed to connect to GCS within 60 seconds.'
        - 'DEADLINE_EXCEEDED: /tensorflow.CoordinationService/RegisterTask'
        - 'NCCL WARN socketStartConnect: Connect to 172.17.0.1<4000> failed : Software caused connection abort'
        - 'DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'
        - 'WARNING: Open MPI failed to TCP connect to a peer MPI process.'
        - 'NCCL WARN Failed to initialize any NET plugin'
        - 'TimeoutError: timed out waiting for all 2 members to join'
        - 'ConnectionError: Could not find any running Ray instance'
        - 'RuntimeError: connect() timed out.'
        - 'RuntimeError: [gloo/transport/tcp/pair.cc:211] Connect timeout [10.0.0.2]:4000'
        - 'RuntimeError: makeDeviceForHostname(): unsupported gloo device'
        - 'init.cu:90: non-zero status: 7 building transport map failed'
      no_match: ['[W socket.cpp:601] [c10d] The client socket has failed to connect to [localhost]:29500 (errno: 99 - Cannot assign requested address).']

  - id: ranks-disagree
    cause: dist.timeout
    pattern:
      - 'Detected mismatch between collectives' # PyTorch, as are the next two
      - 'DDP expects same model across all ranks'
      - 'Collective (?:sequence number|mismatch).*(?:mismatch|detected)'
      - 'Mismatched \w+ tensor shapes|Mismatched (?:data types|MPI operations|operations): One rank' # Horovod's controller.cc
      - 'op\.preamble\.length <= op\.nbytes' # Gloo
      - 'NCCL WARN Message truncated : received' # NCCL's socket.cc
      # PyTorch's reducer.cpp, and DeepSpeed's zero/utils.py
      - 'appears not to match (?:sizes|strides) of the same param in process'
      - 'Detected a disagreement on list (?:length|contents) between rank'
      - 'Forward order differs across ranks|\*\*\* MPI_ERR_TRUNCATE: ' # FSDP, and Open MPI
    confidence: likely
    summary: The ranks did not make the same collective calls{in_site}.
    fixes:
      - Make every rank build the same model, and call the same collectives in the same order with the same shapes.
      - Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks each call.
    examples:
      match:
        - 'RuntimeError: Detected mismatch between collectives on ranks.'
        - 'RuntimeError: DDP expects same model across all ranks, but Rank 0 has 4 params'
        - 'Collective sequence number mismatch'
        - 'Mismatched ALLREDUCE tensor shapes: One rank sent a tensor of shape [2]'
        - 'Mismatched data types: One rank had type float32'
        - 'op.preamble.length <= op.nbytes. 8 vs 4'
        - 'NCCL WARN Message truncated : received 1024 bytes instead of 512'
        - 'RuntimeError: params[0] in this process with sizes [3] appears not to match sizes of the same param in process 0.'
        - 'RuntimeError: Detected a disagreement on list length between rank0 and rank1'
        - 'RuntimeError: Forward order differs across ranks: rank 0 is all-gathering 1 parameters'
        - '[n1:04711] *** MPI_ERR_TRUNCATE: message truncated'
      no_match: [*timeout-log]

  - id: timed-out-in-different-collectives
    cause: dist.timeout
    event: collective_timeout
    let:
      standing: '"waiting"'
      story: '"timed out in " .. collective_of(carrier)'
      other: >-
        first("collective_timeout", function(t)
          return (t.rank < rank or t.rank > rank) and not one_of(collective_of(t.carrier), "", collective_of(carrier))
        end)
    # A rank that the launcher had to stop was not waiting, and may be what the others waited for.
    when: collective_of(carrier) ~= "" and other.exists and not seen("teardown") and not seen("silent_ranks")
    role: symptom
    confidence: likely
    summary: >-
      The ranks called different collectives. Rank {rank} timed out in {collective_of(carrier)}{carrier.at_site}, and
      rank {other.rank} in {collective_of(other.carrier)}{other.carrier.at_site}.
    cite: other
    fixes:
      - Make every rank call the same collectives, in the same order. Look for a branch on the rank or on the data.
      - If some ranks have more batches than others, give all as many with DistributedSampler, or put the loop inside DDP's model.join().
      - Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, which checks each call.
    examples:
      match:
        - log: |
            [rank0]: Traceback (most recent call last):
            [rank0]:   File "train.py", line 15, in <module>
            [rank0]:   File "/env/site-packages/torch/distributed/distributed_c10d.py", line 6524, in barrier
            [rank0]: RuntimeError: Timed out waiting 5000ms for recv operation to complete
            [rank1]: Traceback (most recent call last):
            [rank1]:   File "train.py", line 12, in <module>
            [rank1]:   File "/env/site-packages/torch/autograd/graph.py", line 1113, in _engine_run_backward
            [rank1]: RuntimeError: Timed out waiting 5000ms for recv operation to complete
          verdict: dist.timeout
          says: ['barrier, in <module> (train.py:15)', 'backward, in <module> (train.py:12)']
      no_match: [*timeout-log]

  - id: collective-timed-out
    cause: dist.timeout
    event: [collective_timeout, crash]
    when: kind ~= "crash" or aborted_for(event, "collective_timeout")
    pattern:
      # c10d's ProcessGroupNCCL.cpp and TCPStore.cpp
      - 'setting up NCCL communicator and retrieving ncclUniqueId.*(?:Socket Timeout|wait timeout)'
      - 'DistStoreError: wait timeout'
      # torch/distributed/elastic/utils/store.py, Gloo, and vLLM
      - 'Timed out waiting on barrier on rank'
      - 'Application timeout caused pair closure'
      - 'one or more ranks timed out during dispatch/combine'
    let:
      standing: '"waiting"'
      story: '"timed out in " .. either(kind == "collective_timeout" and operation or "", "a collective")'
      timeout: first("collective_timeout")
      other: first("collective_timeout", function(t) return t.rank ~= timeout.rank and known(t.sequence) and t.sequence ~= timeout.sequence end)
    role: symptom
    confidence: likely
    retry: true
    summary: >-
      {either(timeout.operation, "A collective")}{known(timeout.sequence) and " number " .. number(timeout.sequence) or ""}
      timed out{known(timeout.milliseconds) and " after " .. number(timeout.milliseconds / 1000) .. " s" or ""}, since a rank did not join it.
    cite: [other, 'kind == "crash" and timeout or {}']
    evidence:
      - when: other.exists
        text: Rank {timeout.rank} waits in collective {timeout.sequence} and rank {other.rank} in {other.sequence}, so the ranks are out of step.
      - The rank that reports a timeout was waiting. Look at the rank that reports nothing.
    fixes:
      - when: timeout.sequence <= 2
        text: This was the first collective, so the GPUs may not reach each other at all. Try NCCL_P2P_DISABLE=1, and see NCCL_DEBUG=INFO.
      - Look for work that only some ranks do (evaluation, saving, a skipped batch), and for shards of unequal length.
      - when: is_of_gloo(event)
        text: Rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL, in which Gloo checks each call and names the ranks that are missing.
      - when: one_of(framework, "pytorch", "vllm", "") and not is_of_gloo(event) and dump_advice ~= ""
        text: >-
          {dump_advice}{seen("flight_dump_written") and "" or " Older versions need TORCH_NCCL_TRACE_BUFFER_SIZE=2000 and TORCH_NCCL_DUMP_ON_TIMEOUT=1."}
      - when: not matches(text, "remainder of ranks|stalled for longer")
        text: If one rank is only slow, raise the timeout of init_process_group.
    examples:
      match:
        - *timeout-log
        - 'RuntimeError: Timed out waiting 1800000ms for recv operation to complete'
        - 'DistStoreError: wait timeout after 600000ms, keys: /default_pg/0'
        - log: |
            [TC][rank=1][name=0] Operation timed out after 30000 ms
            [TC][rank=1][name=0] Aborting process on rank 1 due to timeout - timeout watchdog detected operation timeout
            Aborted (core dumped)
          verdict: dist.timeout
          says: [after 30 s]
        - 'RuntimeError: [1] is setting up NCCL communicator and retrieving ncclUniqueId from [0], but store->get(''0'') got error: Socket Timeout'
        - 'DistStoreError: Timed out waiting on barrier on rank 0, for key prefix: exit'
        - 'RuntimeError: Application timeout caused pair closure'
        - 'RuntimeError: Fault detected in EP all2all communication: one or more ranks timed out during dispatch/combine.'
      no_match: ['Some NCCL operations have failed or timed out.']

  - id: nccl-system-error
    cause: dist.network
    event: nccl_error
    when: one_of(result, "ncclSystemError", "ncclInternalError") and not seen("peer_gone")
    let: *waiting
    role: symptom
    confidence: possible
    retry: true
    summary: >-
      {result == "ncclInternalError" and "An internal check of NCCL failed" or "NCCL failed in a system call"}{in_site}.
      The log does not say which.
    fixes:
      - *network-fixes
      - In a container, give it more shared memory with --shm-size or --ipc=host.
    examples:
      match: ['RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:825, unhandled system error, NCCL version 2.7.8']
      no_match: ['NCCL version 2.7.8']

  - id: nccl-timed-out
    cause: dist.timeout
    event: nccl_error
    when: result == "ncclTimeout"
    let: {standing: '"waiting"', story: '"timed out in NCCL"'}
    role: symptom
    confidence: likely
    retry: true
    summary: An NCCL call timed out{in_site}.
    fixes:
      - Look at the ranks that report nothing, and for work that only some ranks do.
      - *network-fixes
    examples:
      match: ['RuntimeError: NCCL Error 8: timeout']
      no_match: ['ncclTimeout=600']

  - id: nccl-argument-refused
    cause: app.error
    event: nccl_error
    when: result == "ncclInvalidArgument" and raised
    role: symptom
    confidence: possible
    summary: NCCL refused an argument{at_site}.
    fixes:
      - Rerun with NCCL_DEBUG=WARN, which names the argument.
      - Check the call's root or peer rank, its data type, and that its tensors are on this rank's GPU.
    examples:
      match: ['RuntimeError: NCCL Error 4: invalid argument (run with NCCL_DEBUG=WARN for details)']
      no_match: ["NCCL WARN Cuda failure 'invalid argument'"]

  - id: nccl-watchdog-aborted
    cause: dist.network
    pattern: 'Aborting process on rank (?P<rank>\d+) due to error - timeout watchdog detected operation error' # c10d::nccl2
    event: crash
    when: >-
      not seen("peer_gone") and (kind == "crash" and (aborted_for(event, "nccl-watchdog-aborted") or aborted_for(event, "nccl_error")) or
        kind ~= "crash" and not seen("nccl_error"))
    let: *waiting
    role: symptom
    confidence: possible
    retry: true
    summary: PyTorch's watchdog aborted the process, because an NCCL operation had failed.
    fixes:
      - Analyze the logs of all ranks together, since another rank may have failed first.
      - *network-fixes
    examples:
      match: ['[TC][rank=2][name=0] Aborting process on rank 2 due to error - timeout watchdog detected operation error']
      no_match: ['[TC][rank=2][name=0] Aborting process on rank 2 due to timeout - collective operation timed out']

  - id: nccl-versions-differ
    cause: setup.library
    pattern: 'Mismatched NCCL version detected : rank \d+ version' # NCCL's init.cc
    when: not went_on(event, 3)
    confidence: likely
    summary: The ranks have loaded different versions of NCCL.
    fixes: Use the same environment on every node. NCCL_DEBUG=VERSION prints the version that is loaded.
    examples:
      match: ['NCCL WARN Mismatched NCCL version detected : rank 8 version 22703 rank 0 version 22809']
      no_match: ['NCCL version 2.28.9+cuda13.0']

  - id: peer-gone
    cause: dist.peer-died
    event: [peer_gone, python_error, crash]
    when: >-
      kind == "peer_gone" and not went_on(event, 5) or
      kind == "python_error" and matches(text, "Broken ?[Pp]ipe|ConnectionReset|EOFError") and has_file(frames, "distributed|horovod") or
      kind == "python_error" and matches(text, "gloo.*(Connection (closed|reset) by peer|Read error)|ncclRemoteError|remote process exited") and not went_on(event, 5) or
      kind == "crash" and aborted_for(event, "peer_gone") or
      kind == "crash" and uncaught and matches(message, "(?i)by peer|NCCL (communicator )?watchdog|Process group watchdog|remote process")
    let: {standing: '"saw-peer-go"'}
    role: follow-on
    confidence: likely
    retry: true
    summary: '{known(rank) and "Rank " .. number(rank) or "This rank"} lost its connection to another rank, which had failed first. That failure is not in the log.'
    fixes:
      - Analyze the logs of all ranks together. The rank that failed first has the cause.
      - If no rank printed an error, one was killed. Look for {on_slurm and "OUT_OF_MEMORY in sacct" or "the OOM killer in dmesg on each node"}.
    examples:
      match: ['RuntimeError: Connection closed by peer [10.0.0.2]:4000', 'Horovod has been shut down.']
      no_match: ['NCCL INFO [Service thread] Connection closed by localRank 2']

  - id: ranks-fell-silent
    cause: dist.peer-died
    event: silent_ranks
    let:
      standing: '"silent"'
      witness: first("peer_gone", function(p) return not went_on(p, 5) end)
      are_one: number_of_ranks == 1
    when: witness.exists
    role: follow-on
    confidence: possible
    retry: true
    summary: >-
      {number_of_ranks == 0 and "The ranks" or (are_one and "Rank " or "Ranks ") .. ranks}{hosts == "" and "" or " on " .. hosts}
      fell silent, and other ranks then lost their connections.
    cite: witness
    evidence:
      - when: has_recordings
        text: No end was recorded there. That happens when a node is lost, or when cutriage is killed along with the job.
      - when: not has_recordings
        text: No log shows how {are_one and "it" or "they"} ended. A rank that is killed prints nothing.
    fixes:
      - >-
        {look_as_root} in dmesg on {either(hosts, are_one and "that rank's host" or "their hosts")} for the OOM killer, an Xid or a restart.
      - when: number_of_hosts == 1 and scheduler == "slurm"
        text: If the node is at fault, run again with sbatch --exclude={hosts}.
      - when: not has_recordings
        text: If {are_one and "it has a log of its own, analyze that" or "they have logs of their own, analyze those"} along with this.
    examples:
      match:
        - log: '[rank0]: RuntimeError: Connection closed by peer [10.0.0.2]:4000'
          events: [{kind: silent_ranks, ranks: '8-15', number_of_ranks: 8, hosts: node2}]
      no_match:
        - events: [{kind: silent_ranks, ranks: '8-15', number_of_ranks: 8, hosts: node2}]

  - id: ranks-pile-on-one-gpu
    event: device_use
    when: number_of_ranks > 1
    role: harmless
    summary: >-
      Ranks {ranks} hold memory on one GPU{host == "" and "" or " of " .. host}. Unless they are meant to share it,
      call torch.cuda.set_device(local_rank) first, and give torch.load a map_location.
    examples:
      match: [{events: [{kind: device_use, ranks: '0-3', number_of_ranks: 4}]}]
      no_match: [{events: [{kind: device_use, ranks: '2', number_of_ranks: 1}]}]

  - id: slurm-task-failed
    cause: dist.peer-died
    event: teardown
    when: >-
      matches(text, task_failure) and
      not seen("exit_status", function(s) return s.launcher ~= "" and s.signal == "" and s.exit_code ~= 0 end)
    role: follow-on
    confidence: possible
    summary: Slurm ended the step because one of its tasks had failed. That task's own error is not in the log.
    fixes:
      - Look further up, or in each task's own log, for the first error.
      - Start the step with srun --label, which marks each line with its task.
    examples:
      match:
        - log: |
            [2026-01-01T00:00:00.123] error: *** STEP 5.0 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TASK FAILURE ***
            srun: error: n1: tasks 0-7: Killed
          verdict: dist.peer-died
      no_match: ['[2026-01-01T00:00:00.123] error: *** STEP 5.0 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***']

  - id: rank-exited
    cause: dist.peer-died
    event: [exit_status, python_error]
    when: >-
      kind == "exit_status" and launcher ~= "" and signal == "" and exit_code ~= 0 or
      kind == "python_error" and (matches(type_name, "^(ChildFailedError|Process(Exited|Raised)Exception|EngineDeadError|AsyncEngineDeadError|MQEngineDeadError|WorkerCrashedError|NodeDiedError)$") or
        matches(message, "^Engine (core initialization|process) failed|^Engine core process .* died|^WorkerProc initialization failed") or
        type_name == "CalledProcessError" and has_file(frames, "launch"))
    let: {story: 'kind == "exit_status" and known(exit_code) and "exited with code " .. number(exit_code) or ""'}
    role: follow-on
    confidence: possible
    summary: The launcher says that {known(rank) and "rank " .. number(rank) or "a process"} failed{kind == "exit_status" and known(exit_code) and " with exit code " .. number(exit_code) or ""}. Its own error is not in the log.
    fixes:
      - Look further up, or in that rank's own log, for its traceback.
      - when: framework == "pytorch" or kind == "exit_status" and launcher == "torchrun"
        text: Keep each rank's output with torchrun --tee 3 --log-dir DIR, and decorate main with torch.distributed.elastic's @record.
    examples:
      match:
        - 'failed (exitcode: 1) local_rank: 0 (pid: 70) of binary: python'
        - 'torch.distributed.elastic.multiprocessing.errors.ChildFailedError: '
        - 'ray.exceptions.WorkerCrashedError: The worker died unexpectedly while executing this task.'
        - 'RuntimeError: Engine core process 0 died unexpectedly.'
      no_match: ['failed (exitcode: -9) local_rank: 0 (pid: 70) of binary: python']
