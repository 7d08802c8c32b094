"""A few layers, trained by a jitted JAX step."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from options import parse_options

WIDTHS = [16, 1024, 1024, 1024, 1024, 16]


def loss_of(weights: list[jax.Array], batch: jax.Array) -> jax.Array:
    values = batch
    for matrix in weights:
        values = jnp.tanh(values @ matrix)
    return jnp.mean((values - batch) ** 2)


@jax.jit
def train_step(weights: list[jax.Array], batch: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, batch)
    return jax.tree.map(lambda matrix, slope: matrix - 0.01 * slope, weights, gradients), loss


def main() -> None:
    options = parse_options(batch_size=256)
    random = np.random.default_rng(0)
    shapes = pairwise(WIDTHS)
    weights = [jax.device_put(random.normal(0, 0.03, shape).astype("f")) for shape in shapes]
    for step in range(1, options.steps + 1):
        batch = jax.device_put(random.standard_normal((options.batch_size, WIDTHS[0]), "f"))
        weights, loss = train_step(weights, batch)
        print(f"step {step} loss {float(loss):.2f}", flush=True)


if __name__ == "__main__":
    main()
