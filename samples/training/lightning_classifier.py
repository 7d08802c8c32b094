"""A classifier, trained by Lightning from a loader with workers and pinned memory."""

import lightning
import torch
from options import parse_options
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

FEATURES, WIDTH, CLASSES = 16, 2048, 10


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        hidden = [part for _ in range(3) for part in (nn.Linear(WIDTH, WIDTH), nn.GELU())]
        self.layers = nn.Sequential(nn.Linear(FEATURES, WIDTH), *hidden, nn.Linear(WIDTH, CLASSES))

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        features, labels = batch
        loss = nn.functional.cross_entropy(self.layers(features), labels)
        print(f"step {index + 1} loss {loss.item():.2f}", flush=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.01, momentum=0.9)


def main() -> None:
    options = parse_options(batch_size=256)
    torch.manual_seed(0)
    size = options.batch_size * options.steps
    dataset = TensorDataset(torch.randn(size, FEATURES), torch.randint(CLASSES, (size,)))
    loader = DataLoader(dataset, options.batch_size, num_workers=1, pin_memory=True)
    trainer = lightning.Trainer(
        accelerator="gpu",
        devices=1,
        max_epochs=1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(Classifier(), loader)


if __name__ == "__main__":
    main()
