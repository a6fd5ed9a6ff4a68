import gc
import random

import jax
import jaxtyping
import pytest
from hypothesis import settings

from jaxlang.config import load_config

# Every call into these modules checks the shapes in its annotations.
jaxtyping.install_import_hook(
    [f"jaxlang.{name}" for name in "ops layers models tasks training.step training.task".split()],
    "beartype.beartype(conf=beartype.BeartypeConf(is_pep484_tower=True))",
)
settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
jax.config.update("jax_numpy_dtype_promotion", "strict")
# The tests compile hundreds of tiny programs and run each only a few times.
jax.config.update("jax_disable_most_optimizations", True)
gc.set_threshold(200_000)  # Tracing makes many objects, and frequent sweeps slow it.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the user's cache out of the tests, and lets runs of one config share compilations."""
    folder = tmp_path_factory.mktemp("cache")
    jax.config.update("jax_compilation_cache_dir", str(folder / "compiled"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAXLANG_CACHE", str(folder))
        yield


@pytest.fixture(scope="session")
def words_file(tmp_path_factory):
    """Three invented languages whose alphabets overlap."""
    rng = random.Random(0)
    alphabets = {"no": "abcdefg", "NA": "efghijk", "<b>": "jklmnöp"}
    rows = [
        f"{''.join(rng.choices(letters, k=rng.randint(1, 9)))}\t{label}\n"
        for _ in range(200)
        for label, letters in alphabets.items()
    ]
    path = tmp_path_factory.mktemp("words") / "words.tsv"
    path.write_text("".join(rows), encoding="utf-8")
    return path


@pytest.fixture
def word_config(words_file):
    config = load_config("cnn")
    config.data.path = str(words_file)
    config.data.max_length = 9
    config.model.embedding, config.model.filters, config.model.widths = 8, 8, (2, 3)
    config.model.regulariser, config.model.dropout = "batch_norm", 0.1
    train = config.train
    train.steps, train.batch_size, train.learning_rate, train.warmup_steps = 80, 16, 0.02, 5
    train.log_every, train.eval_every, train.steps_per_call = 10, 20, 5
    return config


@pytest.fixture(scope="session")
def chinese_file(tmp_path_factory):
    """Random sequences of a few words, so that a character's neighbours give it away."""
    rng = random.Random(0)
    words = "我们 今天 图书馆 学习 非常 高兴 朋友 火车站 电脑 问题 咖啡 蝴蝶 葡萄 ，".split()
    lines = ["".join(rng.choices(words, k=rng.randint(12, 40))) + "。\n" for _ in range(300)]
    path = tmp_path_factory.mktemp("chinese") / "text.txt"
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.fixture
def cloze_config(chinese_file):
    config = load_config("every_position")
    config.data.path = str(chinese_file)
    config.data.window, config.data.stride = 12, 4
    config.model.embedding, config.model.width, config.model.feed_forward = 16, 16, 16
    config.model.depth, config.model.cutoffs = 1, (12,)
    train = config.train
    train.steps, train.batch_size, train.learning_rate, train.warmup_steps = 120, 16, 0.02, 5
    train.log_every, train.eval_every = 60, 60
    return config


@pytest.fixture
def mixed_types():
    """For direct use of Optax, and of Flax's norms in half precision: both mix dtypes inside."""
    with jax.numpy_dtype_promotion("standard"):
        yield


@pytest.fixture
def without_curves(monkeypatch):
    monkeypatch.setattr("jaxlang.reports.plots.learning_curve", lambda *_: "")


@pytest.fixture
def users_compiler():
    """Compiles as outside the tests. JAX's in-memory caches ignore the setting."""
    jax.config.update("jax_disable_most_optimizations", False)
    jax.clear_caches()
    yield
    jax.config.update("jax_disable_most_optimizations", True)
