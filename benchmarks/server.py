"""The server's latency and throughput, alone and beside long requests, and its memory over time.

python -m benchmarks.server SENTENCES [--requests=100000] [--only=load|fairness]

SENTENCES is a Chinese text file with a sentence on each line. The clients run on this machine too.
"""

import argparse
import http.client
import json
import re
import select
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import wordfreq

import jaxlang
from benchmarks.timing import describe_machine, markdown_table
from jaxlang.serve.endpoints import MAX_BLANKS, MAX_BODY

CLIENTS, BESIDE_SECONDS = 32, 10
Asks = list[tuple[str, str]]


def client(port: int, asks: Asks) -> list[tuple[float, bytes]]:
    connection, replies = http.client.HTTPConnection("127.0.0.1", port), []
    for endpoint, text in asks:
        start = time.perf_counter()
        connection.request("POST", f"/{endpoint}", json.dumps({"text": text}).encode())
        reply = connection.getresponse()
        body = reply.read()
        if reply.status != 200:
            raise SystemExit(f"/{endpoint} failed: {body!r}")
        replies.append((time.perf_counter() - start, body))
    return replies


def load(port: int, asks: Asks, clients: int) -> tuple[float, list[float], list[bytes]]:
    """Requests a second, each one's seconds, and the answers in order."""
    size, start = -(-len(asks) // clients), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(lambda i: client(port, asks[i : i + size]), range(0, len(asks), size))
        seconds, bodies = zip(*(reply for share in shares for reply in share), strict=True)
    return len(asks) / (time.perf_counter() - start), list(seconds), list(bodies)


def row(port: int, endpoint: str, texts: list[str], direct: Callable[[str], Any]) -> list[str]:
    asks, own = [(endpoint, text) for text in texts], []
    load(port, asks[:200], CLIENTS)
    for text in texts[:200] * 2:
        start = time.perf_counter()
        direct(text)
        own.append(time.perf_counter() - start)
    alone, together = load(port, asks, 1), load(port, asks, CLIENTS)
    if alone[2] != together[2]:
        raise SystemExit(f"/{endpoint} answers differently under load")
    cells = [endpoint, f"{1e3 * np.median(own[200:]):.2f}"]
    for rate, seconds, _ in (alone, together):
        cells += ["{:.1f}, {:.1f}".format(*1e3 * np.percentile(seconds, [50, 99])), f"{rate:,.0f}"]
    return [*cells, f"{together[0] / alone[0]:.1f}×"]


def beside(port: int, asks: Asks, endpoint: str, fields: dict[str, Any]) -> list[str]:
    """Short requests' times, alone and during the first seconds of a long one that is then left."""
    usual = [seconds for seconds, _ in client(port, asks * 2)[len(asks) :]]
    long, during = http.client.HTTPConnection("127.0.0.1", port), []
    long.request("POST", f"/{endpoint}", json.dumps(fields, ensure_ascii=False).encode())
    end = time.perf_counter() + BESIDE_SECONDS
    for ask in cycle(asks):
        during.append(client(port, [ask])[0][0])
        # The pause lets the long request run, as it would between real users' requests.
        if select.select([long.sock], [], [], 0.05)[0] or time.perf_counter() > end:
            break
    long.close()
    alone, loaded = (1e3 * np.percentile(times, [50, 99]) for times in (usual, during))
    cells = ["{:.1f}, {:.1f}".format(*times) for times in (alone, loaded)]
    return [endpoint, *cells, f"{loaded[0] / alone[0]:.1f}×"]


def fairness(port: int, sentences: list[str]) -> None:
    text = "".join(sentences * 100).encode()[: MAX_BODY - 2_000].decode(errors="ignore")
    longest = {
        "check": {"text": text},
        "fill": {"texts": [f"{line[:5]}__{line[7:]}" for line in sentences[: MAX_BLANKS // 2]]},
        "complete": {"texts": sentences[:100], "pinyin": "bjdx" * 75, "top_k": 20},
        "detect": {"texts": wordfreq.top_n_list("de", 10_000), "top_k": 100},
    }
    asks = [("check", sentence) for sentence in sentences[:100]]
    rows = [beside(port, asks, *request) for request in longest.items()]
    columns = ["beside the largest", "alone: p50, p99 ms", "beside: p50, p99 ms", "ratio at p50"]
    print(markdown_table(columns, rows), end="\n\n", flush=True)


def resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1e3


def measure(port: int, pid: int, sentences: list[str], requests: int) -> None:
    chinese, detector = jaxlang.CharPredictor.load(), jaxlang.LanguageDetector.load()
    sentences = (sentences * 1_000)[:1_000]
    jobs = {
        "check": (sentences, chinese.check),
        "fill": ([f"{text[:5]}_{text[6:]}" for text in sentences], chinese.fill),
        "complete": ([text[:12] for text in sentences], chinese.complete),
        "detect": (wordfreq.top_n_list("de", 5_000), lambda text: detector.rank(text, 5)),
    }
    rows = [row(port, endpoint, *job) for endpoint, job in jobs.items()]
    columns = [f"{n}: {what}" for n in (1, CLIENTS) for what in ("p50, p99 ms", "a second")]
    print(markdown_table(["endpoint", "direct, ms", *columns, "gain"], rows), flush=True)

    # No text comes twice, so a cache that grew with them would show.
    kinds = ["check"] * 4 + ["fill"] * 2 + ["complete"] + ["detect"] * 13
    sizes = [resident_megabytes(pid)]
    for numbers in np.array_split(np.arange(requests), 5):
        asks = [(kinds[n % 20], jobs[kinds[n % 20]][0][n // 20 % 1_000] + str(n)) for n in numbers]
        load(port, asks, CLIENTS)
        sizes.append(resident_megabytes(pid))
    print(f"\nResident MB over {requests:,} mixed requests:", *map(round, sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--only", choices=["load", "fairness"])
    arguments = parser.parse_args()
    print(describe_machine("jax", "flask", "waitress"), end="\n\n")
    command = [sys.executable, "-m", "jaxlang", "serve", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            sentences = arguments.sentences.read_text(encoding="utf-8").splitlines()
            if arguments.only != "load":
                fairness(port, sentences)
            if arguments.only != "fairness":
                measure(port, server.pid, sentences, arguments.requests)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
