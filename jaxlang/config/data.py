"""Settings for where a task's examples come from."""

from dataclasses import dataclass, field

from jaxlang.config.fields import Section, count, one_of, share

PATH_FIELDS = ("path", "validation_path", "errors_path", "unihan_path", "lists_path", "tuning_path")
LANGUAGES = tuple("en fr de es it pt nl sv nb da fi pl cs sk hu ro bg el ru tr".split())
MORE_LANGUAGES = tuple("ar bn ca fa fil he hi id is ja ko lt lv mk ms sh sl ta uk ur vi zh".split())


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


@dataclass(slots=True)
class DetectorData(WordData):
    """All of wordfreq and simplemma's word forms, for a network that is paired with a lexicon."""

    kind = "detector"

    languages: tuple[str, ...] = LANGUAGES + MORE_LANGUAGES
    train_words: int = count(300_000)
    balance_classes: bool = True
    lists_path: str = ""  # A folder with a list of web words, CODE.txt, for any of the languages.
    tuning_path: str = ""  # Labelled words of real text, which teach how far to trust each source.
    unaccented_share: float = share(0.1)  # Of text, taken to be typed without accents.
    common_words: int = count(1_300_000)
    rare_words: int = count(3_600_000)  # At most.

    def conflict(self) -> str | None:
        if self.path or self.strip_accents or self.group_by != "string":
            return "the detector's data takes no path, strip_accents or group_by"
        return WordData.conflict(self)


@dataclass(slots=True)
class CorpusData(Section):
    """Chinese text: the file, folder or glob at `path`, or without one Chinese Wikipedia."""

    kind = "corpus"

    path: str = ""
    encoding: str = "utf-8"
    column: str = "text"  # In JSON Lines and parquet.
    min_count: int = count(5)
    max_characters: int = count(0, least=0)  # Caps the vocabulary; 0 does not.
    window: int = count(32, least=4)
    stride: int = count(8)
    repeats: dict[str, float] = field(default_factory=dict)  # Visits an epoch, by file pattern.
    held_out_passages: int = count(2_000)  # At most.
    validation_path: str = ""  # A text file to validate on, in place of held-out passages.
    validation_characters: int = count(8_000)  # Scored at each evaluation during training.
    split_seed: int = count(0, least=0)
    unknown_rate: float = share(0.0)  # Of input characters, replaced by UNK.
    drop_right_rate: float = share(0.0)  # Of examples, shown no right context.

    def conflict(self) -> str | None:
        if self.stride > self.window:
            return f"a stride ({self.stride}) above the window ({self.window}) would skip text"
        if not all(times in range(1, 256) for times in self.repeats.values()):
            return "repeats must be whole numbers from 1 to 255"
        return None


@dataclass(slots=True)
class CharacterData(CorpusData):
    """A corpus and real typos, for a network that is paired with n-grams and a spelling model."""

    kind = "characters"

    errors_path: str = ""  # A file, folder or glob of wrong and right sentences.
    unihan_path: str = ""  # A folder of Unihan's files, for characters that look alike.
    ngrams: int = count(3_000_000)  # The most that the model file keeps.
    listed_words: int = count(0, least=0)  # wordfreq's words count as a text of this many words.
