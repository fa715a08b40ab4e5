"""Builds small models with random weights. It runs in the environment that has torch: python tiny_models.py FOLDER"""

import io
import json
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

CHARACTERS = (
    "我他她们师傅邻居孩子老伴学校医院商店公园车站北京工厂食堂晓得吧在等第趟回咋去怎么天到已经迟了嗯好。？0123456789"
)
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def build(folder):
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS]
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)})
    layers = {
        f"{split}_{key}": size
        for split in ("encoder", "decoder")
        for key, size in (("layers", 1), ("attention_heads", 4), ("ffn_dim", 128))
    }
    tokens = {
        "pad_token_id": 0,
        "bos_token_id": 2,
        "eos_token_id": 3,
        "decoder_start_token_id": 3,
        "forced_eos_token_id": 3,
    }
    bart = transformers.BartConfig(
        vocab_size=len(words), d_model=64, dropout=0.0, max_position_embeddings=128, **layers, **tokens
    )
    models = {
        "bart": transformers.BartForConditionalGeneration(bart),
        "bert": transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **SMALL)),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    bleurt(folder / "bleurt")


def bleurt(folder):
    """In bleurt-pytorch's layout, with the score that the model itself gives to one pair."""
    options = {"model_type": "char", "vocab_size": 80, "hard_vocab_limit": False, "control_symbols": ["[CLS]", "[SEP]"]}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([CHARACTERS]), model_writer=(spm := io.BytesIO()), **options
    )
    config = transformers.RemBertConfig(
        vocab_size=80, input_embedding_size=16, num_labels=1, initializer_range=0.5, **SMALL
    )
    (model := transformers.RemBertForSequenceClassification(config).eval()).save_pretrained(folder)
    weights = load_file(folder / "model.safetensors").items()
    renamed = {
        key.replace("rembert.", "bleurt.").replace("embedding_hidden_mapping_in", "embedding_projection"): own
        for key, own in weights
    }
    save_file(renamed, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(
        json.dumps({"model_type": "bleurt", "vocab_size": 80, "embedding_size": 16, **SMALL})
    )
    (folder / "spm.model").write_bytes(spm.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=spm.getvalue())
    first = [pieces.piece_to_id("[CLS]"), *pieces.encode("我去了"), pieces.piece_to_id("[SEP]")]
    second = [*pieces.encode("他在学校"), pieces.piece_to_id("[SEP]")]
    segments = torch.tensor([[0] * len(first) + [1] * len(second)])
    (folder / "score").write_text(str(model(torch.tensor([first + second]), token_type_ids=segments).logits.item()))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
