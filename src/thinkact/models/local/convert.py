"""Turn a safetensors checkpoint of the Llama family into a GGUF file, one tensor at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tqdm import tqdm

from thinkact.core.errors import SetupError

Config = dict[str, Any]
Quant = gguf.GGMLQuantizationType

ARCHITECTURES = {"smollm3": gguf.MODEL_ARCH.SMOLLM3, "llama": gguf.MODEL_ARCH.LLAMA}
# llama.cpp knows pre-tokenizers by name; a tokenizer file only lists their steps.
PRE_TOKENIZERS = {("Split", "ByteLevel"): "llama-bpe", ("Digits", "ByteLevel"): "smollm"}
FOUR_BITS_FROM_WIDTH = 2048  # narrower models fall apart at four bits, and are small anyway


def check_supported(folder: Path, name: str) -> None:
    config: Config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") not in ARCHITECTURES or config.get("rope_scaling"):
        raise SetupError(
            f"{name} has no GGUF file, and its architecture ({config.get('model_type')}) is not "
            "one that thinkact converts: SmolLM3, or Llama without RoPE scaling, such as SmolLM2. "
            "Use a GGUF repository or file of this model."
        )


def convert(folder: Path, target: Path) -> None:
    config: Config = json.loads((folder / "config.json").read_bytes())
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture], use_temp_file=True)
    _add_shape(writer, config)
    _add_tokenizer(writer, config, folder)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for source_name, tensor in tqdm(_tensors(folder), "Converting", unit=" tensors", disable=None):
        if name := names.get_name(source_name, try_suffixes=(".weight", ".bias")):
            kind = _precision(name, tensor, config)
            weights = _in_rotary_order(name, tensor, config).astype(np.float32)
            writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    for shard in sorted(folder.glob("*.safetensors")):
        with safe_open(shard, framework="numpy") as tensors:
            for name in tensors.keys():  # noqa: SIM118  (not a dict)
                yield name, tensors.get_tensor(name)


def _precision(name: str, tensor: NDArray[Any], config: Config) -> Quant:
    if tensor.ndim == 1:
        return Quant.F32
    if name.startswith("blk.") and config["hidden_size"] >= FOUR_BITS_FROM_WIDTH:
        return Quant.Q4_0
    return Quant.Q8_0


def _in_rotary_order(name: str, tensor: NDArray[Any], config: Config) -> NDArray[Any]:
    """Checkpoints keep the two halves of each rotary pair apart; llama.cpp interleaves them."""
    if ".attn_q." in name:
        heads = config["num_attention_heads"]
    elif ".attn_k." in name:
        heads = config["num_key_value_heads"]
    else:
        return tensor
    return tensor.reshape(heads, 2, -1, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)


def _add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: Config, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
    pre_tokenizer = PRE_TOKENIZERS.get(tuple(step["type"] for step in steps))
    if pre_tokenizer is None:
        raise SetupError("thinkact cannot convert this model's tokenizer. Use a GGUF file of it.")

    vocabulary = [(f"[PAD{n}]", gguf.TokenType.UNUSED) for n in range(config["vocab_size"])]
    for text, number in tokenizer["model"]["vocab"].items():
        vocabulary[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        vocabulary[added["id"]] = added["content"], kind
    tokens = [text for text, _ in vocabulary]
    merges = tokenizer["model"]["merges"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kind for _, kind in vocabulary])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(tokens.index(settings["eos_token"]))
    writer.add_add_bos_token(False)  # a chat template writes it where it is wanted
    template = folder / "chat_template.jinja"
    writer.add_chat_template(settings.get("chat_template") or template.read_text("utf-8"))
