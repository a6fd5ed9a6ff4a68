"""Times one contender, in a process of its own."""

import json
import sys
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.timing import peak_resident_bytes
from jaxlang.chinese.bert_checkpoint import DEFAULT_BERT


def _timed(call: Callable[[], object], warm_up: Callable[[], object], repeats: int) -> dict:
    """The fastest of the repeats, by the clock and in CPU time."""
    warm_up()
    times = []
    for _ in range(repeats):
        start, cpu = time.perf_counter(), time.process_time()
        call()
        times.append((time.perf_counter() - start, time.process_time() - cpu))
    return dict(zip(("seconds", "cpu_seconds"), np.min(times, axis=0).tolist(), strict=True))


def ours(job: dict) -> dict:
    """The large model also saves the rows that it gave to BERT, for PyTorch to repeat."""
    from jaxlang import CharPredictor
    from jaxlang.chinese.bert_passes import Bert

    chinese, text = CharPredictor.load(job["model"], job["bert"]), job["text"]
    with mock.patch.object(Bert, "states", autospec=True, side_effect=Bert.states) as states:
        chinese.check(text)
    if calls := [call.args[1] for call in states.call_args_list]:
        rows = [[(row.tolist(), wanted.tolist()) for row, wanted in rows] for rows in calls]
        Path(job["passes"]).write_text(json.dumps(rows))
    result = _timed(lambda: chinese.check(text), lambda: None, job["repeats"])
    line = text.replace("\n", "")
    blanks = cycle(f"{line[i : i + 16]}_{line[i + 17 : i + 32]}" for i in range(0, 640, 32))

    def fill() -> object:
        return chinese.fill(next(blanks))

    return result | {"blank_seconds": _timed(fill, fill, 10)["seconds"]}


def pytorch(job: dict) -> dict:
    """BERT alone, on the same rows sorted by length, with its softmax only where we need one."""
    import torch
    import transformers

    model = transformers.BertForMaskedLM.from_pretrained(DEFAULT_BERT).eval()
    model.to(getattr(torch, job["dtype"]))
    tokeniser = transformers.AutoTokenizer.from_pretrained(DEFAULT_BERT)
    first, last = tokeniser.cls_token_id, tokeniser.sep_token_id
    calls = json.loads(Path(job["passes"]).read_text())
    rows = sorted((row for call in calls for row in call), key=lambda row: len(row[0]))

    @torch.inference_mode()
    def read(rows: list) -> None:
        for low in range(0, len(rows), 8):
            batch = rows[low : low + 8]
            tokens = [torch.tensor([first, *row, last]) for row, _ in batch]
            padded = torch.nn.utils.rnn.pad_sequence(tokens, batch_first=True)
            states = model.bert(padded, attention_mask=padded > 0).last_hidden_state
            wanted = [states[i, np.add(at, 1)] for i, (_, at) in enumerate(batch)]
            model.cls(torch.cat(wanted)).float().log_softmax(-1)

    return _timed(lambda: read(rows), lambda: read(rows[:8]), job["repeats"])


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    result = pytorch(job) if "dtype" in job else ours(job)
    print(json.dumps(result | {"peak_bytes": peak_resident_bytes()}))
