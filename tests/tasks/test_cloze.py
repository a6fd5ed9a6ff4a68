import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxlang
from jaxlang.config import RecurrentClozeConfig, TransformerClozeConfig, from_dict, to_dict
from jaxlang.config.experiment import with_run_rules
from jaxlang.data.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.tasks.cloze_metrics import ScoredText
from tests.helpers import assert_close, random_model


def test_a_run_learns_and_scores_every_han_character(cloze_config, tmp_path):
    held_out = jaxlang.train(cloze_config, tmp_path)
    assert held_out["top1"] > 0.9 > held_out["continuation"]["top1"] > 0.45
    assert held_out["perplexity"] < held_out["continuation"]["perplexity"]
    assert [row["position"] for row in held_out["by_position"]] == list(range(12))

    (tmp_path / "test.txt").write_text("我們今天，学习 Python\n龘\n\n蝴蝶", encoding="utf-8")
    result = json.loads(
        json.dumps(jaxlang.evaluate(tmp_path, tmp_path / "test.txt"), allow_nan=False)
    )
    assert (result["characters"], result["unknown"]) == (9, 1)
    assert result["top1"] <= result["top5"] <= 8 / 9
    shown = "".join(e["text"] + "".join(e["suggestions"]) for e in result["examples"])
    assert "，" in shown
    assert "," not in shown


@pytest.mark.parametrize(
    "model",
    [
        RecurrentClozeConfig(embedding=16, width=16, dropout=0.1),
        TransformerClozeConfig(width=16, depth=1, feed_forward=16),
    ],
)
def test_one_blank_models_learn(cloze_config, tmp_path, model):
    cloze_config.model = model
    cloze_config.train.batch_size, cloze_config.train.steps = 64, 240
    assert jaxlang.train(cloze_config, tmp_path)["perplexity"] < 16  # There are 30 characters.


def test_a_saved_run_keeps_its_rules_and_its_fingerprint(cloze_config, chinese_file, tmp_path):
    (tmp_path / "a.csv").write_bytes("很短\n".encode() + chinese_file.read_bytes())
    cloze_config.data.path = str(tmp_path / "a.csv")
    saved = to_dict(cloze_config)
    del saved["data"]["rules_version"]
    resumed = ClozeTask(with_run_rules(cloze_config, from_dict(saved)))
    assert resumed.fingerprint == "02a7612da8a2cf9e-2d7559d5"  # As format 1 computed it.
    assert len(ClozeTask(cloze_config).corpus.bounds) == len(resumed.corpus.bounds) + 1


class Recorder:
    every_position = False

    def loss(self, *arguments):
        self.arguments = arguments
        return jnp.float32(0), jnp.float32(0)


def test_blanks_noise_and_dropped_context_come_at_their_rates(cloze_config):
    cloze_config.data.unknown_rate, cloze_config.data.drop_right_rate = 0.05, 0.25
    task = ClozeTask(cloze_config)
    drawn = task.draw(np.arange(4000), seed=0)
    task.loss(model := Recorder(), None, jnp.asarray(drawn), jax.random.key(0))
    tokens, blanks, targets, sees_right = map(np.asarray, model.arguments[:4])
    assert (tokens == UNK).mean() == pytest.approx(0.05, abs=0.005)
    assert sees_right.mean() == pytest.approx(0.75, abs=0.025)
    np.testing.assert_allclose(np.bincount(blanks) / 4000, 1 / 12, atol=0.02)
    np.testing.assert_array_equal(targets, drawn[np.arange(4000), blanks])
    assert targets.min() >= SPECIAL_TOKENS


@pytest.mark.parametrize("objective", ["one_blank", "every_position"])
def test_scores_belong_to_the_right_positions(objective):
    model = random_model(RecurrentClozeConfig(embedding=4, width=4, objective=objective))
    text = ScoredText(
        ["一二三四五六七", "七一"], Vocabulary("一二三四五六七八九十甲乙丙丁戊己庚辛"), window=9
    )
    rows = np.repeat([text.tokens[:9], np.pad(text.tokens[9:], (0, 5))], [7, 2], axis=0)
    blanks = np.r_[1:8, 1:3]
    direct = np.asarray(jax.jit(lambda m, *inputs: m(*inputs))(model, rows, blanks))
    scores = text.scores(model, np.flatnonzero(text.han), left_only=False)
    assert_close(scores.log_probability, direct[np.arange(9), rows[np.arange(9), blanks]])
