"""Random draws from the global generators."""

import math
import random
import sys
from collections.abc import Mapping

import numpy as np


def seed_all(*key: int) -> None:
    """Seed `random`, `numpy.random` and, once imported, torch and the devices that it has used."""
    # SeedSequence pads with zeros, so without the length (1,) and (1, 0) would be one key.
    first, second, third = np.random.SeedSequence([len(key), *key]).generate_state(3, np.uint64)
    random.seed(int(first))
    np.random.seed(divmod(int(second), 1 << 32))
    if torch := sys.modules.get("torch"):
        # torch.manual_seed would record a stack trace for each kind of device that is not in use.
        torch.default_generator.manual_seed(int(third))
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(int(third))


def chance(probability: float) -> bool:
    return random.random() < probability


def log_uniform(low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def letters(pool: str, fewest: int, most: int) -> str:
    return "".join(random.choices(pool, k=random.randint(fewest, most)))


def weighted[T](weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


def scaled[T: str](weights: Mapping[T, float], factors: Mapping[str, float]) -> dict[T, float]:
    return {kind: weight * factors.get(kind, 1) for kind, weight in weights.items()}
