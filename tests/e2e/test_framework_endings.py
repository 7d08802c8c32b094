"""How jobs under real PyTorch, Trainer and Lightning end, and where they were. All on the CPU."""

from pathlib import Path

import pytest

from harness.frameworks import OFFLINE, python
from harness.launchers import GLOO, isolated
from harness.product import CUTRIAGE, analyze, cause, summary, supervised

pytestmark = pytest.mark.slow

LIGHTNING = """
import os, sys, time, torch, lightning
class Net(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)
    def training_step(self, batch, index):
        if self.current_epoch == 1 and index == 6 and self.global_rank == {ranks} - 1:
            {failure}
        if self.current_epoch == 1 and index == 6:
            time.sleep(50)  # busy elsewhere, until Lightning kills it
        loss = self.layer(batch).square().mean()
        self.log("train_loss", loss, prog_bar=True)
        return loss
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)
saver = lightning.pytorch.callbacks.ModelCheckpoint("saved", monitor="train_loss", verbose=True)
trainer = lightning.Trainer(accelerator="cpu", devices={ranks}, max_epochs=3, logger=False,
    callbacks=[saver, lightning.pytorch.callbacks.TQDMProgressBar()])
trainer.fit(Net(), torch.utils.data.DataLoader(torch.randn(20 * {ranks}, 4)))
"""


def run(source):
    Path("job.py").write_text(source)
    supervised(python(), "job.py", env=OFFLINE, timeout=300)
    return analyze()


def test_a_loader_workers_own_error_and_line_are_the_verdict():
    report = run(
        "import torch\n"
        "def decode(batch):\n    return {}['label']\n"
        "list(torch.utils.data.DataLoader(range(4), num_workers=1, collate_fn=decode))\n"
    )
    assert summary(report) == "The program raised KeyError in decode (job.py:3): 'label'"


def test_the_error_of_a_compiler_back_end_is_taken_out_of_its_wrapper():
    report = run(
        "import torch\n"
        "def refuse(graph, inputs):\n    raise NotImplementedError('no lowering for sin')\n"
        "torch.compile(lambda x: x.sin(), backend=refuse)(torch.ones(2))\n"
    )
    assert "raised NotImplementedError" in summary(report)
    assert summary(report).endswith("no lowering for sin")


def test_a_spawned_processs_own_error_is_the_verdict():
    report = run(
        "import torch\n"
        "def work(rank):\n    [][rank]\n"
        "if __name__ == '__main__':\n    torch.multiprocessing.spawn(work)\n"
    )
    assert "IndexError in work (job.py:3)" in summary(report)


def test_trainers_step_loss_and_checkpoint_are_reported():
    report = run(
        "import torch, transformers\n"
        "class Net(torch.nn.Linear):\n"
        "    calls = 0\n"
        "    def forward(self, x, labels):\n"
        "        self.calls += 1\n"
        "        assert self.calls <= 12\n"
        "        return {'loss': super().forward(x).square().mean()}\n"
        "transformers.Trainer(Net(4, 1), transformers.TrainingArguments('saved', max_steps=40,\n"
        "    logging_steps=4, save_steps=10, log_level='info', use_cpu=True, report_to=[]),\n"
        "    train_dataset=[{'x': torch.ones(4), 'labels': 0}] * 80).train()\n"
    )
    progress = report["progress"]
    assert (progress["step"], progress["total_steps"], progress["epoch"]) == (12, 40, 1.2)
    assert (progress["checkpoint"], progress["finished"]) == ("saved/checkpoint-10", False)
    assert progress["loss"] >= 0


def test_lightnings_step_loss_and_checkpoint_are_reported():
    progress = run(LIGHTNING.format(ranks=1, failure="{}['mask']"))["progress"]
    assert (progress["epoch"], progress["step"], progress["total_steps"]) == (1, 6, 20)
    assert progress["checkpoint"].endswith("epoch=0-step=20.ckpt")
    assert progress["loss"] >= 0


@pytest.mark.parametrize(
    ("failure", "expected"), [("{}['mask']", "app.error"), ("os._exit(3)", "dist.peer-died")]
)
def test_lightning_killing_its_ranks_is_no_stop_from_outside(failure, expected):
    Path("job.py").write_text(LIGHTNING.format(ranks=2, failure=failure))
    isolated(CUTRIAGE, "run", "--out", "out", "--", python(), "job.py", env={**GLOO, **OFFLINE})
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == (expected, 1)
    assert report["diagnoses"][0]["retry"] is False
