"""Trains small language models in several ways, and at some moments compares cutriage's classes
with what PyTorch's own objects hold. Usage: tensor_classes.py CUTRIAGE RUN_FOLDER WAY..."""

import gc
import json
import os
import subprocess
import sys

import torch
from torch import distributed, nn

CUTRIAGE, FOLDER, *WAYS = sys.argv[1:]


def recorded():
    printed = subprocess.check_output([CUTRIAGE, "analyze", FOLDER, "--format", "json"])
    (process,) = [each for each in json.loads(printed)["processes"] if each["pid"] == os.getpid()]
    return process["devices"][0]


def bytes_of(tensors):
    local = [getattr(each, "_local_tensor", each) for each in tensors if each is not None]
    storages = {each.untyped_storage().data_ptr(): each for each in local if each.is_cuda}
    # The pool may give a tensor a larger block than it asked for.
    blocks = {
        block["address"]: block["size"]
        for segment in torch.cuda.memory_snapshot()
        for block in segment["blocks"]
    }
    return sum(blocks.get(address, 0) for address in storages)


def weights_of(model):
    # FSDP keeps its shard, and the gathered weights, beside a parameter.
    names = "_local_shard", "_full_param_padded"
    beside = [getattr(each, name, None) for each in model.parameters() for name in names]
    return bytes_of([*model.parameters(), *model.buffers(), *beside])


def show(moment, model, optimizer, **more):
    states = [each for state in optimizer.state.values() for each in state.values()]
    truth = {
        "weights": weights_of(model),
        "gradients": bytes_of(each.grad for each in model.parameters()),
        "optimizer": bytes_of(states),
        "allocated": torch.cuda.memory_allocated(),
        "peak": torch.cuda.max_memory_allocated(),
    }
    if not distributed.is_initialized() or distributed.get_rank() == 0:
        print(json.dumps({"moment": moment, "truth": truth | more, "device": recorded()}))


def train(way, model, loss_of):
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(3):
        tokens = torch.randint(1000, (16, 128)).cuda()
        before = torch.cuda.memory_allocated() - weights_of(model)
        loss = loss_of(model, tokens)
        if step == 2:
            activations = torch.cuda.memory_allocated() - weights_of(model) - before
            show(f"{way} forward", model, optimizer, activations=activations)
        loss.backward()
        del loss
        optimizer.step()
        if step == 2:
            show(f"{way} update", model, optimizer, activations=0)
        optimizer.zero_grad()


def transformer():
    layer = nn.TransformerEncoderLayer(256, nhead=4, dim_feedforward=1024, batch_first=True)
    encoder = nn.TransformerEncoder(layer, num_layers=3)
    return nn.Sequential(nn.Embedding(1000, 256), encoder, nn.Linear(256, 1000))


def cross_entropy(model, tokens):
    return nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())


def own_loss(model, tokens):
    return model(input_ids=tokens, labels=tokens).loss


def pretrained():
    from transformers import GPT2Config, GPT2LMHeadModel

    config = GPT2Config(vocab_size=1000, n_embd=256, n_layer=3, n_head=4, use_cache=False)
    GPT2LMHeadModel(config).save_pretrained("model")
    return GPT2LMHeadModel.from_pretrained("model", device_map="cuda", use_kernels=False).train()


def checkpointed():
    model = pretrained()
    model.gradient_checkpointing_enable()
    return model


def join_ranks():
    if not distributed.is_initialized():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("nccl")


def data_parallel():
    join_ranks()
    return nn.parallel.DistributedDataParallel(transformer().cuda(), gradient_as_bucket_view=True)


def sharded():
    from torch.distributed.fsdp import fully_shard

    join_ranks()
    model = transformer()
    for layer in model[1].layers:
        fully_shard(layer)
    return fully_shard(model, reshard_after_forward=True)


def flat_sharded():
    from torch.distributed.fsdp import FullyShardedDataParallel

    join_ranks()
    return FullyShardedDataParallel(transformer(), device_id=torch.cuda.current_device())


def main():
    ways = {
        "plain": (lambda: transformer().cuda(), cross_entropy),
        "pretrained": (pretrained, own_loss),
        "checkpointed": (checkpointed, own_loss),
        "ddp": (data_parallel, cross_entropy),
        "fsdp2": (sharded, cross_entropy),
        "fsdp1": (flat_sharded, cross_entropy),
    }
    for way in WAYS:
        build, loss_of = ways[way]
        train(way, build(), loss_of)
        gc.collect()
    if distributed.is_initialized():
        distributed.destroy_process_group()


main()
