"""to_gguf.py REPOSITORY FOLDER OUT.gguf: download a SmolLM2 or a dense Granite 4.0 to FOLDER, and write it as Q8_0.

It needs huggingface_hub, gguf and numpy, and no torch.
"""

import json
import struct
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import snapshot_download

Q8 = gguf.GGMLQuantizationType.Q8_0


def add_shape(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, config, tokenizer, chat_template):
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    kinds = {
        token["id"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx" if writer.arch == "granite" else "smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types([kinds.get(id, gguf.TokenType.NORMAL) for id in range(len(ids))])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def read_tensors(path):
    """Each tensor of a safetensors file, widened from bfloat16."""
    raw = numpy.memmap(path, numpy.uint8, "r")
    body = 8 + struct.unpack("<Q", raw[:8].tobytes())[0]
    index = json.loads(raw[8:body].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        assert entry["dtype"] == "BF16", entry
        start, end = (body + offset for offset in entry["data_offsets"])
        bits = numpy.asarray(raw[start:end]).view(numpy.uint16).astype(numpy.uint32) << 16
        tensor = bits.view(numpy.float32).reshape(entry["shape"])
        if "shared_mlp.input_linear" in name:  # Granite keeps the two as one
            for part, half in zip(("gate", "up"), numpy.split(tensor, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def add_tensors(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in read_tensors(path):
        if heads := rotary_heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary halves
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        target = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(target, tensor)
        else:
            writer.add_tensor(target, gguf.quants.quantize(tensor, Q8), raw_dtype=Q8)


def main(repository, folder, target):
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    snapshot_download(repository, local_dir=folder, allow_patterns=[*files, "chat_template.jinja"])
    config, tokenizer, tokenizer_config = (json.loads(Path(folder, name).read_bytes()) for name in files[:3])
    template = tokenizer_config.get("chat_template") or Path(folder, "chat_template.jinja").read_text()
    writer = gguf.GGUFWriter(target, "granite" if config["model_type"].startswith("granite") else "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config, tokenizer, template)
    add_tensors(writer, config, Path(folder, files[3]))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
