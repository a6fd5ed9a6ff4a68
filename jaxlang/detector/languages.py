"""The languages that the detector can be built for, and the other codes that people use."""

from collections.abc import Container

# By how much is written in each, most first. The tiers set the default priors.
_TIERS = {
    0.0: "en",
    -0.7: "ar de es fr id it ja pt ru zh",
    -1.2: "fa hi ko nl pl th tr vi",
    -1.9: "bn cs da el fi he hu nb ro sv uk",
    -2.3: "bg ca fil hr lt ms sk sr ta ur",
    -2.9: "af am az be bs et eu gu hy is ka kk km kn lv mk ml mn mr my ne pa si sl sq sw te uz",
    -3.7: "as ceb ckb cy eo ga gl ha ht ig jv ku ky la lb lo mg mt nn om or ps rw sd so su tg ti "
    "tk tt ug xh yo zu",
    -4.6: "ab ace av ay ba ban bm bo br bua ce crh cv dv dz ee fj fo fy gd gn gv haw hsb ia ilo iu "
    "kaa kab kv lg ln mai mhr mi min myv nr nso ny oc os qu rm rn sah se sm sn ss st tn to tpi ts "
    "tyv udm ve vec war wo yi",
}
LOG_PRIORS = {code: log_prior for log_prior, codes in _TIERS.items() for code in codes.split()}
LANGUAGES = tuple(sorted(LOG_PRIORS))

# What the standard's aliases do not settle. Earlier models have `sh` in place of its three parts.
_MEANINGS = {
    "no": ["nb"],
    "sh": ["bs", "hr", "sr"],
    "hbs": ["bs", "hr", "sr", "sh"],
    "chm": ["mhr"],
    **{code: [code, "sh"] for code in ("bs", "hr", "sr")},
}


def resolve(code: str, labels: Container[str]) -> list[str]:
    """The `labels` that `code` stands for: itself, or else what it is an alias of.

    >>> [resolve(code, LANGUAGES) for code in ("pt_BR", "iw", "deu", "sh", "xx")]
    [['pt'], ['he'], ['de'], ['bs', 'hr', 'sr'], []]
    """
    if code in labels:
        return [code]
    import langcodes  # Only now: most calls use the model's own codes.

    language = str(code).strip().lower().replace("_", "-").split("-")[0]
    if language not in _MEANINGS and language not in labels and langcodes.tag_is_valid(language):
        language = langcodes.standardize_tag(language, macro=True).split("-")[0]
    return [meant for meant in _MEANINGS.get(language, [language]) if meant in labels]
