"""Small random checkpoints with the keys of the makers' files."""

import torch

C = 4


def conv(name, inputs=C, outputs=C, kernel=3, bias=True):
    shape = (outputs, inputs, kernel, kernel) if kernel else (outputs, inputs)
    weight = torch.randn(shape) * (inputs * max(kernel, 1) ** 2) ** -0.5
    return {f"{name}.weight": weight} | ({f"{name}.bias": torch.rand(outputs) / 9} if bias else {})


def norm(name, width=C):
    parts = {"weight": 0.5, "bias": 0, "running_mean": -0.5, "running_var": 0.5}
    return {f"{name}.{part}": torch.rand(width) + least for part, least in parts.items()} | {
        f"{name}.num_batches_tracked": torch.tensor(1)
    }


def iresnet(depths=(2, 1, 3, 1), widths=(C,) * 4, features=6):
    state = conv("conv1", 3, widths[0], bias=False) | norm("bn1", widths[0])
    state["prelu.weight"], before = torch.rand(widths[0]), widths[0]
    for stage, (depth, width) in enumerate(zip(depths, widths, strict=True), 1):
        at = f"layer{stage}.0.downsample"
        state |= conv(f"{at}.0", before, width, 1, False) | norm(f"{at}.1", width)
        for at in (f"layer{stage}.{number}" for number in range(depth)):
            state |= norm(f"{at}.bn1", before) | conv(f"{at}.conv1", before, width, bias=False)
            state |= norm(f"{at}.bn2", width) | conv(f"{at}.conv2", width, width, bias=False)
            state |= norm(f"{at}.bn3", width) | {f"{at}.prelu.weight": torch.rand(width)}
            before = width
    return (
        state
        | norm("bn2", before)
        | conv("fc", 49 * before, features, 0)
        | norm("features", features)
    )


def lightcnn(version):
    first, groups = "conv1", [f"group{n}" for n in (1, 2, 3, 4)]
    if version == "9":
        first, groups = "features.0", [f"features.{n}" for n in (2, 4, 6, 7)]
    state = conv(f"{first}.filter", 1, 2 * C, 5)
    for stage, group in enumerate(groups, 1):
        state |= conv(f"{group}.conv_a.filter", C, 2 * C, 1) | conv(
            f"{group}.conv.filter", C, 2 * C
        )
        for number in range(0 if version == "9" else stage):
            for unit in ("conv1", "conv2"):
                state |= conv(f"block{stage}.{number}.{unit}.filter", C, 2 * C)
    last = {"9": ("fc1.filter", 12), "29": ("fc.filter", 12), "29v2": ("fc", 6)}[version]
    state |= conv(last[0], 64 * C, last[1], 0) | conv("fc2", 6, 9, 0)
    return {"epoch": 3, "state_dict": {f"module.{key}": value for key, value in state.items()}}


def vggface():
    state = conv("fc6", 49 * C, 8, 0) | conv("fc7", 8, 6, 0) | conv("fc8", 6, 9, 0)
    for stage, depth in enumerate((2, 2, 3, 3, 3), 1):
        for number in range(1, depth + 1):
            state |= conv(f"conv{stage}_{number}", 3 if (stage, number) == (1, 1) else C)
    return state


def vggface2(squeezed):
    state = (
        conv("conv1_7x7_s2", 3, C, 7, False) | norm("conv1_7x7_s2_bn") | conv("classifier", C, 9, 1)
    )
    for stage, depth in zip((2, 3, 4, 5), (3, 4, 6, 3), strict=True):
        for number in range(1, depth + 1):
            at = f"conv{stage}_{number}_"
            for part in ("1x1_reduce", "3x3", "1x1_increase") + ("1x1_proj",) * (number == 1):
                state |= conv(at + part, kernel=int(part[0]), bias=False) | norm(f"{at}{part}_bn")
            if squeezed:
                state |= conv(at + "1x1_down", C, 2, 1) | conv(at + "1x1_up", 2, C, 1)
    return state


def vgg19():
    state = conv("classifier.0", 49 * C, 8, 0) | conv("classifier.3", 8, 6, 0)
    for position in (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34):
        state |= conv(f"features.{position}", C if position else 3)
    return state | conv("classifier.6", 6, 9, 0)


def inception():
    """Every branch has C channels, and square kernels."""
    state = {}

    def chain(prefix, names, inputs):
        for name in names.split():
            kernel = 1 if name in ("_pool", "1x1", "3b_1x1") or name.endswith("_1") else 3
            state.update(conv(f"{prefix}{name}.conv", inputs, C, kernel, False))
            state.update(norm(f"{prefix}{name}.bn"))
            inputs = C

    chain("Conv2d_", "1a_3x3 2a_3x3 2b_3x3 3b_1x1 4a_3x3", 3)
    double, width = "3x3dbl_1 3x3dbl_2", C
    blocks = [
        ("5b 5c 5d", ["1x1", "5x5_1 5x5_2", f"{double} 3x3dbl_3", "_pool"], 4 * C),
        ("6a", ["3x3", f"{double} 3x3dbl_3"], 6 * C),
        (
            "6b 6c 6d 6e",
            ["1x1", "7x7_1 7x7_2 7x7_3", " ".join(f"7x7dbl_{n}" for n in "12345"), "_pool"],
            4 * C,
        ),
        ("7a", ["3x3_1 3x3_2", " ".join(f"7x7x3_{n}" for n in "1234")], 6 * C),
        ("7b 7c", ["1x1", "3x3_1 3x3_2a 3x3_2b", f"{double} 3x3dbl_3a 3x3dbl_3b", "_pool"], 6 * C),
    ]
    for names, chains, outputs in blocks:
        for name in names.split():
            for layers in chains:
                chain(f"Mixed_{name}.branch", layers, width)
            width = outputs
    return state | conv("fc", width, 9, 0)


def vit(width=64):
    def dense(name, outputs=width, inputs=width):
        return {
            f"{name}.weight": torch.randn(outputs, inputs) / 8,
            f"{name}.bias": torch.randn(outputs),
        }

    state = conv("embeddings.patch_embeddings.projection", 3, width, 16)
    state["embeddings.cls_token"] = torch.randn(1, 1, width)
    state["embeddings.position_embeddings"] = torch.randn(1, 197, width)
    for at in (f"encoder.layer.{number}." for number in range(6)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            state |= dense(f"{at}attention.{part}")
        state |= dense(f"{at}intermediate.dense", 32) | dense(f"{at}output.dense", inputs=32)
        for name in ("before.weight", "before.bias", "after.weight", "after.bias"):
            state[f"{at}layernorm_{name}"] = torch.rand(width)
    return {f"vit.{name}": x for name, x in state.items()}


def resnet18():
    state = conv("conv1", 3, C, 7, False) | norm("bn1")
    for stage in (1, 2, 3):
        at = f"layer{stage}.0"
        for number in (1, 2):
            state |= conv(f"{at}.conv{number}", bias=False) | norm(f"{at}.bn{number}")
        state |= conv(f"{at}.downsample.0", kernel=1, bias=False) | norm(f"{at}.downsample.1")
    return state
