"""Write development sets from software translations (gettext .mo files).

python -m benchmarks.detector.development_set CATALOGUE_FOLDER OUTPUT_FOLDER

They hold distinct words, words as they fall in running text, and pairs. tuning.tsv, for
`data.tuning_path`, joins the first two.
The labels are the catalogues' locales. Nothing here overlaps with the test files' sources.
"""

import gettext
import random
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import regex

from jaxlang.config import DetectorData
from jaxlang.data.text import words_of
from jaxlang.detector.scripts import script_mask, script_of

LOCALES = {"nb_NO": "nb", "pt_BR": "pt", "hr": "sh", "tl": "fil", "en_GB": "en"}
FEWEST_WORDS, WORDS = 1_500, 6_000


def sentences(folder: Path) -> dict[str, list[list[str]]]:
    """Each language's messages as words, less the invented names of the English source."""
    found = defaultdict(list)
    for path in sorted(folder.rglob("*.mo")):
        language = LOCALES.get(path.parents[1].name, path.parents[1].name)
        if language not in DetectorData().languages:
            continue
        own_script = script_mask([language])[:, 0]
        try:
            with path.open("rb") as file:
                catalogue = gettext.GNUTranslations(file)._catalog
        except (ValueError, IndexError) as error:  # A malformed header.
            print(f"skipped {path}: {error}", file=sys.stderr)
            continue
        for source, message in catalogue.items():
            if isinstance(source, str) and source and (message != source or language == "en"):
                copied = set(words_of(" ".join(regex.findall(r"(?<=\w )\p{Lu}\w+|^\w+$", source))))
                words = words_of(regex.sub(r"<.*?>|[$%{]\S+", " ", message))
                found[language].append(
                    [w for w in words if w not in copied and own_script[script_of(w[0])]]
                )
    return found


def main(catalogues: str, output: str) -> None:
    rng, rows = random.Random(0), defaultdict(list)
    for language, messages in sentences(Path(catalogues)).items():
        words = sorted({word for message in messages for word in message if len(word) >= 4})
        pairs = sorted({f"{a} {b}" for m in messages for a, b in pairwise(m) if len(a + b) >= 10})
        if len(words) >= FEWEST_WORDS and language not in ("ja", "ko", "zh"):
            running = [word for message in messages for word in message]
            for name, texts in (("words", words), ("running", running), ("pairs", pairs)):
                rows[name] += [
                    f"{t}\t{language}\n" for t in rng.sample(texts, min(WORDS, len(texts)))
                ]
            print(language, len(words), end="; ")
    Path(output).mkdir(parents=True, exist_ok=True)
    files = {f"development-{name}": lines for name, lines in rows.items()}
    for name, lines in (files | {"tuning": rows["words"] + rows["running"]}).items():
        Path(output, f"{name}.tsv").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
