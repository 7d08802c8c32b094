"""Trains one of Transformers' models with AdamW for three steps, for batch_estimates.py.

transformer_jobs.py JOB --batch-size N
transformer_jobs.py JOB   # prints the largest batch that fits

JOB is a model, and any of +autocast, +accumulate and +logits, which keeps them through backward.
"""

import argparse
import os
from typing import Any

import torch
import transformers

TOKENS, PIXELS = 256, 224
BODY = {
    "hidden_size": 384,
    "num_hidden_layers": 6,
    "num_attention_heads": 6,
    "intermediate_size": 1536,
}
DECODER = {**BODY, "num_key_value_heads": 2, "vocab_size": 32000, "pad_token_id": 0}
# The kind of head, and what differs from the default configuration.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "gpt2": ("CausalLM", {"n_embd": 384, "n_layer": 6, "n_head": 6}),
    "llama": ("CausalLM", DECODER),
    "opt": ("CausalLM", {**BODY, "ffn_dim": 1536, "word_embed_proj_dim": 384}),
    "bert": ("MaskedLM", BODY),
    "distilbert": ("SequenceClassification", {}),
    "mistral": (
        "SequenceClassification",
        {**DECODER, "hidden_size": 1536, "intermediate_size": 4096, "num_hidden_layers": 8},
    ),
    "albert": ("SequenceClassification", {**BODY, "num_hidden_layers": 12}),
    "vit": ("ImageClassification", BODY),
    "t5": ("Seq2SeqLM", {"decoder_start_token_id": 0}),
    "resnet": ("ImageClassification", {}),
    "qwen2": ("CausalLM", DECODER),
    "gpt_neox": ("CausalLM", BODY),
    "phi": ("CausalLM", DECODER),
    "electra": ("SequenceClassification", {}),
    "roberta": ("MaskedLM", BODY),
    "beit": ("ImageClassification", BODY),
}


def batch_for(head: str, size: int) -> dict[str, torch.Tensor]:
    def ids(*shape: int) -> torch.Tensor:
        return torch.ones(size, *shape, dtype=torch.long).cuda()

    if head == "ImageClassification":
        return {"pixel_values": torch.empty(size, 3, PIXELS, PIXELS).cuda(), "labels": ids()}
    lengths = {"SequenceClassification": (), "Seq2SeqLM": (TOKENS // 2,)}
    return {"input_ids": ids(TOKENS), "labels": ids(*lengths.get(head, (TOKENS,)))}


def train(model: Any, head: str, ways: list[str], size: int) -> None:
    optimizer = torch.optim.AdamW(model.cuda().train().parameters())
    for step in range(1, 7 if "accumulate" in ways else 4):
        batch = batch_for(head, size)
        with torch.autocast("cuda", torch.bfloat16, enabled="autocast" in ways):
            if "logits" in ways:
                outputs = model(**batch)
                loss = outputs.loss
            else:
                loss = model(**batch).loss
        loss.backward()
        if "accumulate" not in ways or step % 2 == 0:
            optimizer.step()
            optimizer.zero_grad()


def fits(model: Any, head: str, ways: list[str], size: int) -> bool:
    """In a child, so that each size starts with an empty pool."""
    if (child := os.fork()) == 0:
        try:
            train(model, head, ways, size)
        except torch.OutOfMemoryError:
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("job")
    parser.add_argument("--batch-size", type=int)
    options = parser.parse_args()
    name, *ways = options.job.split("+")
    head, settings = MODELS[name]
    torch.set_num_threads(1)
    config = transformers.AutoConfig.for_model(name, **settings)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    if options.batch_size:
        train(model, head, ways, options.batch_size)
        return
    low, high = 0, 1024
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(model, head, ways, middle) else (low, middle)
    print(low)


if __name__ == "__main__":
    main()
