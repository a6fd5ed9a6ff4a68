"""Settings for where a task's examples come from."""

from dataclasses import dataclass, field

from jaxlang.config.fields import Section, count, one_of, share

LANGUAGES = tuple("en fr de es it pt nl sv nb da fi pl cs sk hu ro bg el ru tr".split())


@dataclass(slots=True)
class WordData(Section):
    """Labelled words: the file at `path`, or without one a sample of wordfreq's lists."""

    kind = "words"

    path: str = ""
    encoding: str = "utf-8"
    languages: tuple[str, ...] = LANGUAGES
    train_words: int = count(10_000)  # This and the next two count one language's words.
    validation_words: int = count(500)
    test_words: int = count(1_000)
    held_out: float = share(0.1)  # Of a file's rows, for validation and again for the test.
    group_by: str = one_of("string", "lemma")
    split_seed: int = count(0, least=0)
    strip_accents: bool = False
    max_length: int = count(20)
    min_count: int = count(5)
    balance_classes: bool = False
    sampling_weights: dict[str, float] = field(default_factory=dict)
    loss_weights: dict[str, float] = field(default_factory=dict)
    delete_rate: float = share(0.0)

    def conflict(self) -> str | None:
        if not 0 < self.held_out < 0.5:
            return "held_out must be above 0 and below 0.5"
        if not self.path and (isinstance(self.languages, str) or len(set(self.languages)) < 2):
            return "languages must be a tuple of two or more language codes"
        weights = [*self.sampling_weights.values(), *self.loss_weights.values()]
        if not all(isinstance(weight, int | float) and weight > 0 for weight in weights):
            return "sampling_weights and loss_weights must be numbers above 0"
        return None
