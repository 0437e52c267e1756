"""Loading, making and saving a policy's model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftModel
from tokenizers import Tokenizer, models, pre_tokenizers
from trl.trainer.utils import pad

from veduta_train.errors import WrongCall
from veduta_train.policy.conversation import Format, Tokens
from veduta_train.policy.recipe import Model, Scratch
from veduta_train.recipe import Lora

HEAD_WIDTH = 32
# A turn finds at most so many passages or pictures in the simulator.
IDS_A_TURN = 3
SPECIAL = {"pad_token": "<pad>", "unk_token": "<unknown>", "eos_token": "<end>"}
TURN = "<act>"
WORDS_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<act> ' ~ message.content ~ ' <end> ' if message.role == 'assistant' else message.content ~ ' ' }}"
    "{% endfor %}{{ '<act>' if add_generation_prompt }}"
)
VISION_TOWER = "vision|visual|connector"
LORA_MODULES = rf"(?!.*({VISION_TOWER})).*\.(q|k|v|o|gate|up|down)_proj"


@dataclass
class Policy:
    model: Any
    format: Format

    def inputs(self, batch: Sequence[Tokens], side: str) -> dict[str, torch.Tensor]:
        """Padded ids, with the pixels of every picture among them."""
        processor, rows = self.format.processor, [torch.tensor(tokens.ids) for tokens in batch]
        inputs = {
            "input_ids": pad(rows, self.format.tokenizer.pad_token_id, side),
            "attention_mask": pad([torch.ones_like(row) for row in rows], 0, side),
        }
        if images := [tokens.images for tokens in batch if tokens.images]:
            texts = [
                self.format.render([{"role": "user", "content": [{"type": "image"}] * len(own)}], None, False)
                for own in images
            ]
            pixels = dict(processor(text=texts, images=images, padding=True, return_tensors="pt"))
            for key in {"token_type_ids", "mm_token_type_ids"} & pixels.keys():
                pixels[key] = torch.isin(inputs["input_ids"], pixels["input_ids"][pixels[key] == 1]).long()
            inputs = pixels | inputs
        return inputs

    def labelled(self, batch: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        inputs = self.inputs(batch, "right")
        written = pad([torch.tensor(tokens.mask) for tokens in batch], 0, "right")
        return inputs | {"labels": inputs["input_ids"].masked_fill(written == 0, -100)}

    def log_probability(self, tokens: Tokens) -> torch.Tensor:
        """Of all that the policy wrote."""
        inputs = {key: value.to(self.model.device) for key, value in self.labelled([tokens]).items()}
        total: torch.Tensor = -self.model(**inputs, use_cache=False).loss * sum(tokens.mask)
        return total

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.format.processor.save_pretrained(folder)


def sees(name: str | Path) -> bool:
    try:
        return hasattr(transformers.AutoConfig.from_pretrained(name), "vision_config")
    except (OSError, ValueError) as cause:
        raise WrongCall(f"the model `{name}` cannot be loaded; check `model.name`. {cause}") from None


def load_format(name: str | Path, settings: Model | None = None) -> Format:
    loader: Any = transformers.AutoProcessor if sees(name) else transformers.AutoTokenizer
    format = Format(loader.from_pretrained(name))
    format.tokenizer.pad_token = format.tokenizer.pad_token or format.tokenizer.eos_token
    for key, value in settings.image_processor.items() if settings else []:
        if not hasattr(getattr(format.processor, "image_processor", None), key):
            raise WrongCall(f"`model.image_processor.{key}` is no setting of {name}")
        setattr(format.processor.image_processor, key, value)
    return format


def load(name: str | Path, settings: Model | None = None, dtype: str | None = None) -> Policy:
    format = load_format(name, settings)
    loader: Any = (
        transformers.AutoModelForImageTextToText if format.sees else transformers.AutoModelForCausalLM
    )
    model = loader.from_pretrained(name, dtype=dtype or (settings.dtype if settings else "auto"))
    # A checkpoint's own sampling defaults, such as top-k, would make its samples differ from its log-
    # probabilities.
    model.generation_config = transformers.GenerationConfig(
        eos_token_id=format.end, pad_token_id=format.tokenizer.pad_token_id
    )
    return Policy(model, format)


def word_tokenizer(texts: Iterable[str], **special: Any) -> Any:
    words = sorted({word for text in texts for word in text.split()})
    vocabulary = {word: number for number, word in enumerate([*SPECIAL.values(), TURN, *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=SPECIAL["unk_token"]))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, chat_template=WORDS_TEMPLATE, **SPECIAL, **special
    )


def from_scratch(size: Scratch, texts: Iterable[str], turns: int) -> Policy:
    # The policy will be told of its own mistakes, and may go on for longer than any demonstration.
    ids = [f"{kind}{number + 1}" for kind in "it" for number in range(IDS_A_TURN * turns)]
    tokenizer, heads = word_tokenizer([*texts, "error", *ids]), size.width // HEAD_WIDTH
    config = transformers.AutoConfig.for_model(
        "qwen3",
        vocab_size=len(tokenizer),
        hidden_size=size.width,
        intermediate_size=3 * size.width,
        num_hidden_layers=size.layers,
        num_attention_heads=heads,
        num_key_value_heads=heads,
        head_dim=HEAD_WIDTH,
        # The usual 0.02 suits a model many times as wide.
        initializer_range=0.7 / size.width**0.5,
        tie_word_embeddings=True,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    return Policy(transformers.AutoModelForCausalLM.from_config(config), Format(tokenizer))


def lora_config(lora: Lora | None) -> LoraConfig | None:
    if lora is None:
        return None
    return LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=lora.modules or LORA_MODULES)


def merge(start: str | Path, settings: Model, adapter: Path, folder: Path) -> None:
    policy = load(start, settings)
    Policy(PeftModel.from_pretrained(policy.model, adapter).merge_and_unload(), policy.format).save(folder)
