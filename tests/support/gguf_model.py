"""A real chat model as a GGUF file, made once from the hub's SmolLM2."""

import json
import os
from pathlib import Path

import pytest

from me.store.files import folder_lock

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
# Read on import, before any test has moved HOME.
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HUB_CACHE = Path(os.environ.get("HF_HUB_CACHE") or Path(os.environ.get("HF_HOME") or USER_CACHE / "huggingface", "hub"))


def smollm() -> Path:
    pytest.importorskip("llama_cpp", reason="needs the extra `local`")
    model = USER_CACHE / "me-tui-tests" / "smollm2-135m-instruct-q8_0.gguf"
    with folder_lock(model.parent):
        if not model.exists():
            from huggingface_hub import hf_hub_download

            sources = [Path(hf_hub_download(REPOSITORY, name, cache_dir=HUB_CACHE)) for name in FILES]
            convert(*sources, draft := model.with_suffix(".draft"))
            draft.replace(model)
    return model


def save(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(config_file, tokenizer_file, chat_file, weights_file, target):
    import gguf
    import numpy as np

    config, tokenizer, chat = (json.loads(path.read_bytes()) for path in (config_file, tokenizer_file, chat_file))
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    for add, key in (
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ):
        add(config[key])
    writer.add_chat_template(chat["chat_template"])
    add_tokenizer(writer, tokenizer)

    renaming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in bfloat16_tensors(weights_file):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates each row with one half a head further on; llama.cpp rotates neighbours.
            head, within = np.divmod(np.arange(len(values)), head_size)
            values = values[head * head_size + within // 2 + within % 2 * (head_size // 2)]
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        ggml_name = renaming.get_name(name.removesuffix(".weight")) + ".weight"
        writer.add_tensor(ggml_name, gguf.quantize(values, kind), raw_dtype=kind)
    save(writer)


def add_tokenizer(writer, tokenizer):
    from gguf import TokenType

    spellings = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [TokenType.NORMAL] * len(spellings)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([spellings[number] for number in range(len(spellings))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def bfloat16_tensors(path):
    """A safetensors file is the length of a JSON index, the index, and the data."""
    import gguf
    import numpy as np

    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.frombuffer(file.read(), np.uint8)
    for name, entry in index.items():
        if name != "__metadata__":
            values = gguf.dequantize(data[slice(*entry["data_offsets"])], gguf.GGMLQuantizationType.BF16)
            yield name, values.reshape(entry["shape"])
