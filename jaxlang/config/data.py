"""Settings for where a task's examples come from."""

from dataclasses import dataclass, field, replace

from jaxlang.config.fields import Section, count, fixed_by_run, one_of, share

PATH_FIELDS = (
    "path",
    "validation_path",
    "errors_path",
    "extra_errors_path",
    "unihan_path",
    "terms_path",
    "lists_path",
    "tuning_path",
    "counts_path",
    "unlisted_path",
)
LANGUAGES = tuple("en fr de es it pt nl sv nb da fi pl cs sk hu ro bg el ru tr".split())
WORD_LENGTH = 20  # The characters that are read of a word from wordfreq.
CORPUS_RULES = 2  # The latest `CorpusData.rules_version`.


@dataclass(slots=True)
class WordData(Section):
    """Short labelled texts: the file at `path`, or without one a sample of wordfreq's lists.

    Attributes:
        path: A TSV, CSV or JSON Lines file.
        encoding: The file's.
        text_column: The name of its column of texts. By default, a usual name such as "text".
        label_column: The same for the labels.
        languages: The wordfreq lists to use.
        train_words: How many words of each of those languages to train on.
        validation_words: The same for validation.
        test_words: The same for the test.
        held_out: The share of a file's rows for validation, and again for the test.
        group_by: What stays on one side of a split: each "string", or each "lemma".
        split_seed: Chooses the split.
        keep: "all" characters, or only "letters". "auto" is all of a file, and letters otherwise.
        strip_accents: Whether to drop accents, in training and prediction alike.
        max_length: The characters that are read of a text. 0 fits it to the data.
        min_count: The occurrences that put a character in the vocabulary.
        balance_classes: Whether to draw each label equally often.
        sampling_weights: Factors, by label, on how often a row is drawn.
        loss_weights: Factors, by label, on a row's loss.
        delete_rate: The probability that training drops each character.
    """

    kind = "words"

    path: str = ""
    encoding: str = "utf-8"
    text_column: str = ""
    label_column: str = ""
    languages: tuple[str, ...] = LANGUAGES
    train_words: int = count(10_000)
    validation_words: int = count(500)
    test_words: int = count(1_000)
    held_out: float = share(0.1)
    group_by: str = one_of("string", "lemma")
    split_seed: int = count(0, least=0)
    keep: str = fixed_by_run(one_of("auto", "all", "letters"), if_absent="letters")
    strip_accents: bool = False
    max_length: int = fixed_by_run(count(0, least=0), if_absent=WORD_LENGTH)
    min_count: int = count(5)
    balance_classes: bool = False
    sampling_weights: dict[str, float] = field(default_factory=dict)
    loss_weights: dict[str, float] = field(default_factory=dict)
    delete_rate: float = share(0.0)

    @property
    def length(self) -> int:
        """`max_length`, or a word's length where no data has set it."""
        return self.max_length or WORD_LENGTH

    def conflict(self) -> str | None:
        if self.text_column and self.text_column.lower() == self.label_column.lower():
            return "text_column and label_column must differ"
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
    """Word counts and word lists, for a network that is paired with a lexicon and n-grams.

    Attributes:
        languages: By default, every language that wordfreq or `counts_path` has.
        counts_path: A folder of word counts, as SOURCE/CODE.tsv or SOURCE/CODE.tsv.xz.
        lists_path: A folder of web words: CODE.txt, or Tesseract's language files.
        tuning_path: Labelled sentences, on half of which the scores are fitted.
        unlisted_path: Sentences in other languages, half of which teach the detector to refuse.
        unaccented_share: The share of text that is taken to be typed without accents.
        common_words: The most words that have scores of their own.
        rare_words: The most words that share their scores with others.
    """

    kind = "detector"

    languages: tuple[str, ...] = ()
    train_words: int = count(50_000)
    counts_path: str = ""
    lists_path: str = ""
    tuning_path: str = ""
    unlisted_path: str = ""
    unaccented_share: float = share(0.1)
    common_words: int = count(450_000)
    rare_words: int = count(4_600_000)

    def conflict(self) -> str | None:
        if self.path or self.strip_accents or self.keep == "all" or self.group_by != "string":
            return "the detector's data takes no path, keep, strip_accents or group_by"
        return WordData.conflict(self if self.languages else replace(self, languages=LANGUAGES))


@dataclass(slots=True)
class CorpusData(Section):
    """Chinese text: the file, folder or glob at `path`, or without one Chinese Wikipedia.

    Attributes:
        path: Text, CSV, TSV, JSON Lines or parquet files.
        encoding: The files'.
        column: The name of the text in a table or in JSON Lines.
        min_count: The occurrences that put a character in the vocabulary.
        max_characters: The most characters in the vocabulary, or 0 for no limit.
        window: The tokens in a training example.
        stride: The distance between the starts of a passage's windows.
        repeats: Visits in an epoch, by a pattern of file names.
        held_out_passages: The most passages to keep out of training.
        validation_path: A file to validate on, in place of those passages.
        validation_characters: The most that are scored at each evaluation during training.
        split_seed: Chooses the held-out passages.
        unknown_rate: The share of input characters that are replaced by UNK.
        drop_right_rate: The share of examples that are shown no right context.
        rules_version: Which rules read the files. 0 is a run's own, or the latest for a new run.
    """

    kind = "corpus"

    path: str = ""
    encoding: str = "utf-8"
    column: str = "text"
    min_count: int = count(5)
    max_characters: int = count(0, least=0)
    window: int = count(32, least=4)
    stride: int = count(8)
    repeats: dict[str, float] = field(default_factory=dict)
    held_out_passages: int = count(2_000)
    validation_path: str = ""
    validation_characters: int = count(8_000)
    split_seed: int = count(0, least=0)
    unknown_rate: float = share(0.0)
    drop_right_rate: float = share(0.0)
    rules_version: int = fixed_by_run(count(0, least=0), if_absent=1)

    @property
    def rules(self) -> int:
        """`rules_version`, or the latest where no run has set it."""
        return self.rules_version or CORPUS_RULES

    def conflict(self) -> str | None:
        if self.rules_version > CORPUS_RULES:
            return f"rules_version must be at most {CORPUS_RULES}"
        if self.stride > self.window:
            return f"a stride ({self.stride}) above the window ({self.window}) would skip text"
        if not all(times in range(1, 256) for times in self.repeats.values()):
            return "repeats must be whole numbers from 1 to 255"
        return None


@dataclass(slots=True)
class CharacterData(CorpusData):
    """A corpus and real typos, for a network that is paired with n-grams and a spelling model.

    Attributes:
        errors_path: A file, folder or glob of tables of wrong and right sentences.
        extra_errors_path: More of those, whose sentences stay out of the corpus.
        unihan_path: A folder of Unihan's files, for characters that look alike.
        terms_path: A file, folder or glob of lists of terms and idioms.
        bert: If set, the large model is fitted too: a folder, or google-bert/bert-base-chinese.
        ngrams: The most n-grams that the model file keeps.
        ngram_repeats: Where the n-grams should weigh a file otherwise than `repeats` does.
        listed_words: wordfreq's words count as a text of this many words.
    """

    kind = "characters"

    errors_path: str = ""
    extra_errors_path: str = ""
    unihan_path: str = ""
    terms_path: str = ""
    bert: str = ""
    ngrams: int = count(3_000_000)
    ngram_repeats: dict[str, float] = field(default_factory=dict)
    listed_words: int = count(0, least=0)

    def conflict(self) -> str | None:
        if not all(times in range(1, 256) for times in self.ngram_repeats.values()):
            return "ngram_repeats must be whole numbers from 1 to 255"
        return CorpusData.conflict(self)
