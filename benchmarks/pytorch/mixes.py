"""The mixes of options that PyTorch is timed with. Nothing here imports PyTorch."""

from jaxlang.config import CNNConfig, Config, RecurrentClozeConfig, RecurrentConfig

# By default glibc unmaps each large tensor, and PyTorch pays for fresh pages at every step.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


def torch_mixes(config: Config, phase: str, on_gpu: bool) -> list[str]:
    """`eager`, then each mix that could be the fastest for this model."""
    model, predicts = config.model, phase == "predict"
    graph = "graph+compile" if predicts else "flat+graph+compile"
    large = config.train.batch_size >= 256
    if isinstance(model, CNNConfig):
        folds = model.depth == 1 and model.pooling == "max"
        if on_gpu:
            mixes = [
                f"{method}+{graph}" for method in ["channels_last", "matmul"] + ["fold"] * folds
            ]
        else:
            mixes = ["channels_last+group", "matmul+group"]
            mixes += ["fold+group", "fold+compile"] if folds else ["matmul+compile"]
    elif isinstance(model, RecurrentConfig):
        loops = model.cell == "gru" and model.depth == 1
        ragged = not isinstance(model, RecurrentClozeConfig)  # Windows are nearly all full.
        if on_gpu:
            mixes = ["graph+fp16"] + [f"loop+{graph}"] * loops
            mixes += ["loop+group+compile"] * (loops and ragged and predicts and large)
        else:
            mixes = ["group"] + ["pack"] * ragged + ["loop+group", "loop+group+compile"] * loops
    elif on_gpu:
        mixes = [f"sdpa+{graph}", f"unpad+{graph}"]
    else:
        mixes = ["unpad+group", "unpad+compile"] + ["pack"] * predicts
    return ["eager", *mixes]
