"""Teaching the detector which texts to refuse."""

import random
import re
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from jaxlang.data.text import without_accents
from jaxlang.detector.build.calibration import fragments
from jaxlang.detector.build.noise import noise
from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.lexicon import FIRST_LEVEL
from jaxlang.detector.refusal import FEATURE_SCALE, FEATURES, GRID, PREFIX, Refusal, refusal_logits
from jaxlang.detector.scorer import LexiconScorer
from jaxlang.detector.scripts import HAN
from jaxlang.training.rerankers import fit_reranker

_HIDDEN, _BATCH, _EPOCHS, _WORDS = 32, 512, 6, 40
_TRAITS = [0, 5, 6]  # More would let it learn how easy each language's tuning text is.
_WRONGLY_REFUSED = 0.01  # The share of the roughened tuning sentences that sets the threshold.
_SHORTEST_NOISE = 4  # Letters a word. A few shorter words are far more often chat than a cipher.
_SHORTEST_UNLISTED = 4  # Fewer words of an unlisted language look like names in a listed one.


def _roughened(texts: list[str], rng: random.Random) -> list[str]:
    """As real text is: with names, typos and rare words, and at times no accents or few vowels."""
    names = [word for text in texts for word in text.split()[1:] if word.istitle()] or ["name"]
    found = []
    for text in texts:
        words = (without_accents(text.lower()) if rng.random() < 0.15 else text).split()
        for _ in range(rng.randint(0, len(words) // 6 + 1)):
            words.insert(rng.randint(0, len(words)), rng.choice(names))
        abbreviated = 0.25 * (rng.random() < 0.1)
        for position, word in enumerate(words):
            if rng.random() < abbreviated:
                words[position] = word[0] + re.sub("[aeiou]", "", word[1:])
            elif len(word) > 4 and rng.random() < 0.08:
                cut = rng.randrange(2, len(word) - 1)
                words[position] = word[:cut] + rng.choice([word[cut + 1 :], rng.choice(words)[-3:]])
        found.append(" ".join(words))
    return found


def _cell_inputs() -> np.ndarray:
    """The features are a smooth function of these, since most cells hold few words."""
    length, level, penalty = np.indices(GRID).reshape(3, -1)
    known = level >= FIRST_LEVEL
    scalars = [length / 4, known * level / 12, known * (level - 1.6 * penalty) / 12, penalty / 5]
    flags = [
        penalty == 0,
        *(length == n for n in range(1, 5)),
        *(level == n for n in range(FIRST_LEVEL)),
    ]
    return np.column_stack([*(s - s.mean() for s in scalars), *flags]).astype(np.float32)


def _features(weights: dict[str, Any]) -> Array:
    hidden = jnp.tanh(_cell_inputs() @ weights["cell_hidden"] + weights["cell_bias"][None])
    return jax.nn.sigmoid(hidden @ weights["cell_output"])


def _loss(
    weights: dict[str, Any], cells: Array, counts: Array, traits: Array, refused: Array
) -> Array:
    present = (cells > 0).astype(jnp.float32)[..., None]
    means = (_features(weights)[cells] * present).sum(1) / present.sum(1)
    logits = refusal_logits(weights, means, counts, traits, jnp)
    return optax.sigmoid_binary_cross_entropy(logits, refused).mean()


class _Examples:
    """Texts as the refusal model reads them, both before and after spelling is scored."""

    def __init__(self, scorer: LexiconScorer, everything: LanguageSet, traits: np.ndarray) -> None:
        self.scorer, self.everything, self.traits = scorer, everything, traits
        self.parts: list[tuple[np.ndarray, ...]] = []

    def add(self, texts: list[str], refused: bool, weight: float, shortest: int = 1) -> None:
        if not texts:
            return
        batch = self.scorer.read(texts, self.everything)
        has_languages = self.scorer.columns[batch.scripts].max(1) >= 0
        (usable,) = ((batch.counts >= shortest) & (batch.scripts < HAN) & has_languages).nonzero()
        if not len(usable):
            return
        batch, positions = batch.of_texts(usable), np.arange(_WORDS)
        grid = (batch.counts.cumsum() - batch.counts)[:, None] + positions
        for spell, share in ((True, 1), (False, 0.3)):
            _, nearest, cells = self.scorer.features(batch, spell)
            self.parts.append(
                (
                    (cells.take(grid, mode="clip") * (positions < batch.counts[:, None])).astype(
                        np.int32
                    ),
                    batch.counts.astype(np.float32),
                    self.traits[batch.scripts, nearest],
                    np.full(len(usable), refused, np.float32),
                    np.full(len(usable), share * weight / len(usable)),
                )
            )


def train_refusal(
    listed: list[str],
    unlisted: list[str],
    scorer: LexiconScorer,
    everything: LanguageSet,
    traits: np.ndarray,
) -> dict[str, np.ndarray]:
    """The arrays of a `Refusal`, from sentences in `listed` and in `unlisted` languages."""
    rng, traits = random.Random(0), np.ascontiguousarray(traits[..., _TRAITS])
    examples = _Examples(scorer, everything, traits)
    examples.add(listed, False, 2)
    examples.add(rough := _roughened(listed, rng), False, 2)
    examples.add(fragments(listed + rough, rng), False, 2)
    examples.add(unlisted, True, 1.5, _SHORTEST_UNLISTED)
    short = [t for t in fragments(listed, rng) if len(t) >= (_SHORTEST_NOISE + 1) * len(t.split())]
    plain = [text.lower() for text in listed[::4] + short]
    examples.add(noise(plain, seed=1), True, 1)
    if not examples.parts:
        return {}
    *columns, weights = map(np.concatenate, zip(*examples.parts, strict=True))

    generator = np.random.default_rng(0)
    shapes = {
        "cell_hidden": (_cell_inputs().shape[1], _HIDDEN),
        "cell_output": (_HIDDEN, FEATURES),
        "hidden": (FEATURES + 1 + len(_TRAITS), _HIDDEN),
        "output": (_HIDDEN,),
    }
    start = {name: generator.normal(size=shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    start |= {
        "cell_bias": np.zeros(_HIDDEN),
        "hidden_bias": np.zeros(_HIDDEN),
        "output_bias": np.zeros(()),
    }
    steps = 100 + _EPOCHS * len(weights) // _BATCH
    drawn = generator.choice(len(weights), (steps, _BATCH), p=weights / weights.sum())
    fitted = fit_reranker(_loss, start, tuple(columns), drawn, rate=1e-2, decay=0.02)

    kept = {name: array for name, array in fitted.items() if not name.startswith("cell_")}
    features = np.rint(FEATURE_SCALE * np.asarray(_features(fitted))).astype(np.uint8)
    arrays = {PREFIX + n: a for n, a in (kept | {"features": features, "traits": traits}).items()}
    batch = scorer.read(rough, everything)
    batch = batch.of_texts(np.flatnonzero((batch.counts > 0) & (batch.scripts < HAN)))
    _, nearest, cells = scorer.features(batch, spell=True)
    logits = Refusal(arrays).logits(cells, batch.counts, batch.scripts, nearest)
    threshold = max(np.quantile(logits, 1 - _WRONGLY_REFUSED), 0)
    return arrays | {f"{PREFIX}output_bias": np.float32([kept["output_bias"] - threshold])}
