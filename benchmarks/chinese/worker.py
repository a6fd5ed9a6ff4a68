"""Times one contender: a blank in 32 characters, and a pass over a long text."""

import json
import sys
from collections.abc import Callable
from itertools import cycle

from benchmarks.timing import peak_resident_bytes, time_calls

BERT = "google-bert/bert-base-chinese"
Job = Callable[[str], object]


def ours(source: str) -> tuple[Job, dict[str, Job]]:
    from jaxlang import CharPredictor

    chinese = CharPredictor.load(source)
    return chinese.fill, {"default": chinese.check}


def bert(_: str) -> tuple[Job, dict[str, Job]]:
    """Its softmax runs only at the blank. The long text is tried at three lengths of piece."""
    import torch
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(BERT)
    model = transformers.BertForMaskedLM.from_pretrained(BERT).eval()

    @torch.inference_mode()
    def fill(text: str) -> object:
        inputs = tokeniser(text.replace("_", tokeniser.mask_token), return_tensors="pt")
        states = model.bert(**inputs).last_hidden_state
        return model.cls(states[inputs.input_ids == tokeniser.mask_token_id]).softmax(-1).topk(5)

    @torch.inference_mode()
    def read(text: str, length: int) -> object:
        pieces = [text[start : start + length] for start in range(0, len(text), length)]
        return model(**tokeniser(pieces, padding=True, return_tensors="pt")).logits.argmax(-1)

    return fill, {str(n): lambda text, n=n: read(text, n) for n in (64, 128, 256)}


def main(job: dict) -> dict[str, float]:
    fill, checks = {"jaxlang": ours, "bert": bert}[job["system"]](job["model"])
    text = job["text"]
    blanks = cycle(
        f"{text[i : i + 16]}_{text[i + 17 : i + 32]}" for i in range(0, len(text) - 32, 32)
    )

    def seconds(call: Callable[[], object]) -> float:
        call()
        return time_calls(call, lambda: None, seconds=3)["seconds"]

    return {
        "blank_seconds": seconds(lambda: fill(next(blanks))),
        "text_seconds": min(seconds(lambda c=check: c(text)) for check in checks.values()),
        "peak_bytes": peak_resident_bytes(),
    }


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
