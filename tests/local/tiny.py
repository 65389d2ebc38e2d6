"""Models of random weights, small enough to load at once: for what SmolLM2 is not, or would be slow at."""

import gguf
import numpy as np

from tests.support.gguf_model import save

TEMPLATE = (
    "{% for m in messages %}<|open|>{{ m.role }}\n{{ m.content }}<|close|>{% endfor %}"
    "{% if add_generation_prompt %}<|open|>assistant\n{% endif %}"
)
WIDTH, STATE, LAYERS = 64, 16, 2
KINDS = gguf.TokenType
TOKENS = {
    "<unk>": KINDS.UNKNOWN,
    "<|open|>": KINDS.CONTROL,
    "<|close|>": KINDS.CONTROL,
    "<think>": KINDS.USER_DEFINED,
    "</think>": KINDS.USER_DEFINED,
    "▁": KINDS.NORMAL,
    **{f"<0x{byte:02X}>": KINDS.BYTE for byte in range(256)},
}
SQUARE, VECTOR = (WIDTH, WIDTH), (WIDTH,)
ATTENTION = {
    **{f"{name}.weight": SQUARE for name in ("attn_q", "attn_k", "attn_v", "attn_output")},
    **{f"{name}.weight": SQUARE for name in ("ffn_gate", "ffn_up", "ffn_down")},
    "ffn_norm.weight": VECTOR,
}
BLOCKS = {
    "llama": ATTENTION,
    "gemma2": {**ATTENTION, "post_attention_norm.weight": VECTOR, "post_ffw_norm.weight": VECTOR},
    "mamba": {
        "ssm_in.weight": (4 * WIDTH, WIDTH),
        "ssm_conv1d.weight": (2 * WIDTH, 4),
        "ssm_conv1d.bias": (2 * WIDTH,),
        "ssm_x.weight": (3 * STATE, 2 * WIDTH),
        "ssm_dt.weight": (2 * WIDTH, STATE),
        "ssm_dt.bias": (2 * WIDTH,),
        "ssm_a": (2 * WIDTH, STATE),
        "ssm_d": (2 * WIDTH,),
        "ssm_out.weight": (WIDTH, 2 * WIDTH),
    },
}


def tiny(path, architecture="llama", template=TEMPLATE, context=1024, layers=LAYERS):
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_context_length(context)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(layers)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_feed_forward_length(0 if architecture == "mamba" else WIDTH)
    writer.add_head_count(0 if architecture == "mamba" else 1)
    if architecture == "gemma2":
        writer.add_sliding_window(24)
    if architecture == "mamba":
        writer.add_ssm_conv_kernel(4)
        writer.add_ssm_inner_size(2 * WIDTH)
        writer.add_ssm_state_size(STATE)
        writer.add_ssm_time_step_rank(STATE)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(TOKENS))
    writer.add_token_types(list(TOKENS.values()))
    writer.add_add_space_prefix(False)
    if template:
        writer.add_chat_template(template)
    shapes = {"token_embd.weight": (len(TOKENS), WIDTH), "output_norm.weight": VECTOR}
    for layer in range(LAYERS):
        block = {"attn_norm.weight": VECTOR, **BLOCKS[architecture]}
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in block.items()}
    chance = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = np.ones(shape) if "norm" in name else chance.normal(0, shape[-1] ** -0.5, shape)
        writer.add_tensor(name, (-abs(values) if name.endswith("ssm_a") else values).astype(np.float32))
    save(writer)
    return path
