"""Downloads a SmolLM2 model and writes it as GGUF: convert.py MODEL CACHE OUT.

llama.cpp's own converter needs PyTorch and is not in conda-forge's package.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

model, cache, out = sys.argv[1:]
files = ["config.json", "tokenizer*.json", "model.safetensors"]
folder = Path(snapshot_download(model, allow_patterns=files, cache_dir=cache))
config = json.loads((folder / "config.json").read_bytes())
tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(out, "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_head_count(heads)
writer.add_head_count_kv(shared_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
writer.add_add_bos_token(False)

weights = np.memmap(folder / "model.safetensors", mode="r")
start = 8 + int.from_bytes(weights[:8], "little")
header = json.loads(weights[8:start].tobytes())
header.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, tensor in header.items():
    assert tensor["dtype"] == "BF16", name
    first, last = (start + offset for offset in tensor["data_offsets"])
    bits = weights[first:last].view(np.uint16).reshape(tensor["shape"])
    # Hugging Face keeps the two halves of each rotated head apart; llama.cpp interleaves them.
    if groups := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
        bits = bits.reshape(groups, 2, -1, bits.shape[1]).swapaxes(1, 2).reshape(bits.shape)
    renamed = names.get_name(name, try_suffixes=[".weight"])
    if bits.ndim == 1:
        writer.add_tensor(renamed, (bits.astype(np.uint32) << 16).view(np.float32))
    else:
        writer.add_tensor(renamed, bits.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
