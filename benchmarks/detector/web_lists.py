"""Write the lists of web words that Tesseract's language files hold, for `data.lists_path`.

apt install tesseract-ocr-all
python -m benchmarks.detector.web_lists /usr/share/tesseract-ocr/5/tessdata OUTPUT_FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

# The languages that share a script with another, and Tesseract's names for them.
NAMES = (
    "ar:ara bg:bul ca:cat cs:ces da:dan de:deu en:eng es:spa fa:fas fi:fin fil:fil fr:fra hu:hun "
    "id:ind is:isl it:ita lt:lit lv:lav mk:mkd ms:msa nb:nor nl:nld pl:pol pt:por ro:ron ru:rus "
    "sh:hrv sk:slk sl:slv sv:swe tr:tur uk:ukr ur:urd vi:vie"
)


def main(tessdata: str, output: str) -> None:
    Path(output).mkdir(parents=True, exist_ok=True)
    for language, name in (pair.split(":") for pair in NAMES.split()):
        with tempfile.TemporaryDirectory() as scratch:
            parts = [Path(scratch, f"{name}.lstm-{part}") for part in ("unicharset", "word-dawg")]
            for command in (
                ["combine_tessdata", "-e", Path(tessdata, f"{name}.traineddata"), *parts],
                ["dawg2wordlist", *parts, Path(output, f"{language}.txt")],
            ):
                subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
