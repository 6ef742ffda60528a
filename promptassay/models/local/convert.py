"""Turns a hub model's safetensors into a 4-bit GGUF file, with numpy alone."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from promptassay.errors import AssayError

Quant = gguf.GGMLQuantizationType

# (model type, vocabulary size) -> llama.cpp's architecture and pre-tokenizer. A wrong
# pre-tokenizer degrades a model without any error, so unknown families are refused.
_FAMILIES = {
    ("llama", 49152): (gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("smollm3", 128256): (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    ("granite", 49159): (gguf.MODEL_ARCH.GRANITE, "refact"),
}
_STORED_AS = {"BF16": Quant.BF16, "F16": Quant.F16, "F32": Quant.F32}


def family(config: dict[str, Any]) -> tuple[gguf.MODEL_ARCH, str]:
    """The architecture and pre-tokenizer for a model's `config.json`."""
    try:
        return _FAMILIES[config["model_type"], config["vocab_size"]]
    except KeyError:
        raise AssayError(
            "Only SmolLM2, SmolLM3 and Granite 3.3 can be converted from safetensors. "
            "Name a repository that holds GGUF files, or the path of a .gguf file."
        ) from None


def convert(source: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write the model in the folder `source` to `target`, holding one tensor at a time."""
    config = json.loads((source / "config.json").read_bytes())
    architecture, pre_tokenizer = family(config)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe(writer, config)
    _add_vocabulary(writer, source, config["vocab_size"], pre_tokenizer)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = {
        str(names.get_name(name, try_suffixes=(".weight",))): tensor
        for file in sorted(source.glob("*.safetensors"))
        for name, tensor in SafetensorsLocal(file).tensors.items()
    }
    for name, tensor in tensors.items():
        quant = _quant_for(name, tensor)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), quant)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, (name, tensor) in enumerate(tensors.items(), 1):
        weights = _weights(name, tensor, config)
        writer.write_tensor_data(gguf.quantize(weights, _quant_for(name, tensor)))
        progress(done, len(tensors))
    writer.close()


def _quant_for(name: str, tensor: LocalTensor) -> Quant:
    if len(tensor.shape) == 1:
        return Quant.F32
    return Quant.Q4_0 if name.startswith("blk.") else Quant.Q8_0


def _weights(name: str, tensor: LocalTensor, config: dict[str, Any]) -> NDArray[np.float32]:
    stored = gguf.dequantize(np.asarray(tensor.mmap_bytes()), _STORED_AS[tensor.dtype])
    weights = stored.reshape(tensor.shape)
    # llama.cpp pairs neighbouring rotary dimensions; the hub's layout pairs the two halves.
    for part, heads in (("attn_q", "num_attention_heads"), ("attn_k", "num_key_value_heads")):
        if part in name:
            halves = weights.reshape(config[heads], 2, -1, tensor.shape[1])
            return halves.swapaxes(1, 2).reshape(tensor.shape)
    return weights


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path, size: int, pre_tokenizer: str) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = {i: (text, gguf.TokenType.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    rows = [tokens.get(i, (f"[PAD{i}]", gguf.TokenType.UNUSED)) for i in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    special = gguf.SpecialVocab(source, load_merges=True, n_vocab=size)
    if isinstance(special.chat_template, str):
        # Some templates put today's date in every request, so results would drift from day to day.
        special.chat_template = re.sub(r"strftime_now\([^)]*\)", '"unknown"', special.chat_template)
    special.add_to_gguf(writer, quiet=True)
