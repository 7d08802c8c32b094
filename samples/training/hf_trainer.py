"""A tiny GPT-2, trained in bf16 by Hugging Face's Trainer."""

import tempfile

import torch
from options import parse_options
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

VOCABULARY, LENGTH = 2000, 128


def main() -> None:
    options = parse_options(batch_size=8)
    torch.manual_seed(0)
    texts = torch.randint(VOCABULARY, (options.batch_size * options.steps, LENGTH))
    config = GPT2Config(
        vocab_size=VOCABULARY, n_embd=256, n_layer=4, n_head=4, bos_token_id=0, eos_token_id=0
    )
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=options.batch_size,
            max_steps=options.steps,
            bf16=True,
            logging_steps=1,
            disable_tqdm=True,
            report_to=[],
        )
        dataset = [{"input_ids": text, "labels": text} for text in texts]
        Trainer(model=GPT2LMHeadModel(config), args=arguments, train_dataset=dataset).train()


if __name__ == "__main__":
    main()
