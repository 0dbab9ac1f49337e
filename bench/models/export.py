"""Exports models from Hugging Face to ONNX with PyTorch, as their users would. It runs in an environment of its own.

Each gets a folder laid out like a corpus case. trial-N.npz hold further inputs, at other batch sizes and lengths.
"""

import argparse
import json
import shutil
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
RANDOM = np.random.default_rng(0)


def floats(*shape: int) -> NDArray[np.float32]:
    return RANDOM.standard_normal(shape).astype(np.float32)


def tokens(batch: int, length: int) -> NDArray[np.int64]:
    return RANDOM.integers(1000, 20000, (batch, length))


def sentences(batch: int, length: int) -> Arrays:
    mask = np.arange(length) < length - np.arange(batch)[:, None]
    ids = tokens(batch, length)
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": ids % 2}


def cache(kind: str, layers: int, *shape: int) -> Arrays:
    return {f"{kind}.{layer}.{part}": floats(*shape) for layer in range(layers) for part in ("key", "value")}


def export(file: Path, model: Any, forward: Callable[..., Any], calls: Sequence[Arrays], outputs: list[str]) -> None:
    """The axes that differ between the calls are left free. The last call is traced."""

    class Wrapper(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model.eval()

        def forward(self, *inputs: Any) -> Any:
            return forward(*inputs)

    sizes = {name: list(zip(*(call[name].shape for call in calls), strict=True)) for name in calls[0]}
    free = {
        name: {axis: "n" + "_".join(map(str, seen)) for axis, seen in enumerate(axes) if len(set(seen)) > 1}
        for name, axes in sizes.items()
    }
    inputs = tuple(torch.from_numpy(array) for array in calls[-1].values())
    with torch.no_grad():
        torch.onnx.export(
            Wrapper().eval(), inputs, file, input_names=list(calls[0]), output_names=outputs, dynamic_axes=free,
            opset_version=17, dynamo=False,
        )  # fmt: skip


def minilm_int8(file: Path, name: str = "model_quantized.onnx") -> list[Arrays]:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}"), file)
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "vocab.txt"), file.parent)
    return [sentences(1, 128), sentences(1, 3), sentences(5, 37)]


def piper(file: Path) -> list[Arrays]:
    shutil.copy(hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"), file)
    without_noise = np.array([0, 1, 0], np.float32)
    return [
        {"input": tokens(batch, length) % 100 + 3, "input_lengths": length - np.arange(batch), "scales": without_noise}
        for batch, length in [(1, 40), (1, 9), (2, 21)]
    ]


def bert(file: Path) -> list[Arrays]:
    model = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")
    calls = [sentences(1, 128), sentences(1, 3), sentences(3, 37)]
    export(file, model, lambda *inputs: model(*inputs).to_tuple(), calls, ["hidden", "pooled"])
    return calls


def vit(file: Path) -> list[Arrays]:
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    calls: list[Arrays] = [{"pixels": floats(batch, 3, 224, 224)} for batch in (1, 2)]
    export(file, model, lambda pixels: model(pixels).logits, calls, ["logits"])
    return calls


def detr(file: Path) -> list[Arrays]:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    calls: list[Arrays] = [{"pixels": floats(*shape)} for shape in [(1, 3, 480, 640), (2, 3, 203, 257)]]
    export(file, model, lambda pixels: model(pixels).to_tuple()[:2], calls, ["logits", "boxes"])
    return calls


def resnet18(file: Path) -> list[Arrays]:
    import timm

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True)
    calls: list[Arrays] = [{"pixels": floats(*shape)} for shape in [(1, 3, 224, 224), (4, 3, 97, 160)]]
    export(file, model, model, calls, ["logits"])
    return calls


def wav2vec2(file: Path) -> list[Arrays]:
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    calls: list[Arrays] = [{"audio": floats(*shape)} for shape in [(1, 32000), (2, 7001)]]
    export(file, model, lambda audio: model(audio).logits, calls, ["logits"])
    return calls


def whisper_encoder(file: Path) -> list[Arrays]:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    calls: list[Arrays] = [{"features": floats(batch, 80, 3000) / 2} for batch in (1, 2)]
    export(file, model, lambda features: model(features).last_hidden_state, calls, ["hidden"])
    return calls


def pairs(tensors: Sequence[Any]) -> Any:
    return transformers.DynamicCache.from_legacy_cache(tuple(zip(tensors[::2], tensors[1::2], strict=True)))


def with_cache(logits: Any, grown: Any) -> list[Any]:
    return [logits, *(tensor for pair in grown.to_legacy_cache() for tensor in pair)]


def causal(present: Any, length: Any) -> Any:
    """The mask of the last `length` tokens. Transformers makes its own with vmap, which cannot be traced."""
    positions = torch.arange(present.shape[1])
    visible = (positions[-length:, None] >= positions) & (present[:, None, None, :] != 0)
    return torch.where(visible, 0.0, torch.finfo(torch.float32).min)


def whisper_decoder(file: Path) -> list[Arrays]:
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")

    def step(ids: Any, *past: Any) -> list[Any]:
        both = transformers.EncoderDecoderCache(pairs(past[:8]), pairs(past[8:]))
        heard = (torch.zeros(ids.shape[0], 1, 384),)  # it only tells the layers that they have a cache to attend to
        mask = causal(torch.ones(ids.shape[0], past[0].shape[2] + 1), 1)
        result = model(decoder_input_ids=ids, decoder_attention_mask=mask, encoder_outputs=heard, past_key_values=both)
        return with_cache(result.logits, result.past_key_values.self_attention_cache)

    calls = [
        {"input_ids": tokens(batch, 1)} | cache("past", 4, batch, 6, seen, 64) | cache("heard", 4, batch, 6, 1500, 64)
        for batch, seen in [(1, 32), (2, 5)]
    ]
    export(file, model, step, calls, ["logits", *cache("present", 4)])
    return calls


def distilgpt2(file: Path) -> list[Arrays]:
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", attn_implementation="eager")

    def step(ids: Any, mask: Any, *past: Any) -> list[Any]:
        positions = (mask.cumsum(1) - 1)[:, -ids.shape[1] :]
        mask = causal(mask, ids.shape[1])
        result = model(ids, attention_mask=mask, position_ids=positions, past_key_values=pairs(past), use_cache=True)
        return with_cache(result.logits, result.past_key_values)

    calls = [
        {"input_ids": tokens(batch, length), "attention_mask": np.ones((batch, seen + length), np.int64)}
        | cache("past", 6, batch, 12, seen, 64)
        for batch, seen, length in [(1, 64, 1), (1, 0, 9), (2, 5, 3)]
    ]
    export(file, model, step, calls, ["logits", *cache("present", 6)])
    return calls


MODELS: dict[str, Callable[[Path], list[Arrays]]] = {
    "minilm-float": lambda file: minilm_int8(file, "model.onnx"),
    "minilm-int8": minilm_int8,
    "piper": piper,
    "bert-base": bert,
    "vit-base": vit,
    "detr": detr,
    "resnet18": resnet18,
    "wav2vec2": wav2vec2,
    "whisper-encoder": whisper_encoder,
    "whisper-decoder": whisper_decoder,
    "distilgpt2": distilgpt2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    for name, make in MODELS.items():
        folder = root / name
        if (folder / "case.json").exists():
            continue
        print(f"Exporting {name}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        for index, call in enumerate(make(folder / "model.onnx")):
            np.savez(folder / (f"trial-{index}.npz" if index else "inputs.npz"), allow_pickle=False, **call)
        # One rounding that falls the other way moves a quantised model's result by a whole step.
        case = {"model": "model.onnx", "tolerance": 0.05 if name.endswith("int8") else 1e-3}
        (folder / "case.json").write_text(json.dumps(case) + "\n")


if __name__ == "__main__":
    main()
