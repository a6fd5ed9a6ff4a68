"""Text in no language: ciphers, random letters and runs along a keyboard."""

import random
from collections.abc import Sequence

# A keyboard's letters, row by row, for the scripts that most noise is typed in.
_KEYBOARDS = {
    ("qwertyuiop", "asdfghjkl", "zxcvbnm"): 8,
    ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"): 2,
    ("ضصثقفغعهخحجد", "شسيبلاتنمكط", "ئءؤرىةوزظ"): 1,
}


def _cipher(rng: random.Random, keyboard: Sequence[str], plain: str) -> str:
    alphabet = sorted("".join(keyboard))
    shift = rng.randrange(1, len(alphabet))
    shifted = alphabet[shift:] + alphabet[:shift]
    key = dict(zip(alphabet, rng.choice([shifted, rng.sample(shifted, len(shifted))]), strict=True))
    return "".join(key.setdefault(c, rng.choice(alphabet)) if c.isalpha() else c for c in plain)


def _random_letters(rng: random.Random, keyboard: Sequence[str], length: int) -> str:
    """From the whole keyboard, from its home row, or from a few keys."""
    keys = "".join(keyboard)
    pool = rng.choice([keys, keys, keyboard[1], keyboard[1] * 3 + keys, rng.sample(keys, 3)])
    return "".join(rng.choices(pool, k=length))


def _runs_of_keys(rng: random.Random, keyboard: Sequence[str], length: int) -> str:
    typed = ""
    while len(typed) < length:
        row = rng.choice([*keyboard, *keyboard, "".join(sorted("".join(keyboard)))])
        row = row[::-1] if rng.random() < 0.25 else row
        start = rng.choice([0, rng.randrange(len(row) - 2)])
        typed += row[start : start + rng.randint(3, 10)] * rng.choice([1, 1, 1, 2])
    return typed


def noise(plain_texts: Sequence[str], seed: int) -> list[str]:
    """For each of the normalised `plain_texts`, noise with as many words."""
    rng, texts = random.Random(seed), []
    for plain in plain_texts:
        (keyboard,) = rng.choices(list(_KEYBOARDS), list(_KEYBOARDS.values()))
        if typing := rng.choice([None, None, _random_letters, _random_letters, _runs_of_keys]):
            texts.append(" ".join(typing(rng, keyboard, rng.randint(3, 14)) for _ in plain.split()))
        else:
            texts.append(_cipher(rng, keyboard, plain))
    return texts
