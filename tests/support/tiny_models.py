"""Tiny models of the real architectures, with random weights and a tokenizer of bytes."""

import diffusers
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

QWEN_TOKENS = [
    "<|endoftext|>",
    "<|im_start|>",
    "<|im_end|>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|image_pad|>",
    "<|video_pad|>",
]
SMOL_TOKENS = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}
MROPE = {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}}


def chat_template(image, with_tools):
    tools = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}" if with_tools else ""
    return (
        tools + "{% for message in messages %}{{ '<|im_start|>' ~ message.role ~ '\n' }}"
        "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
        "{{ part.text if part.type == 'text' else '" + image + "' }}{% endfor %}{% endif %}"
        "{% for call in message.tool_calls or [] %}"
        "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
        "{{ '<|im_end|>\n' }}{% endfor %}{{ '<|im_start|>assistant\n' if add_generation_prompt }}"
    )


def byte_tokenizer(with_tools=False):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    # One merge, so that the same text has two spellings in tokens.
    vocabulary = {token: number for number, token in enumerate([*letters, "in"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("i", "n")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(QWEN_TOKENS + SMOL_TOKENS)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=chat_template("", with_tools),
    )


def vision_ids(tokenizer):
    names = ["vision_start_token_id", "vision_end_token_id", "image_token_id", "video_token_id"]
    return dict(zip(names, tokenizer.convert_tokens_to_ids(QWEN_TOKENS[3:]), strict=True))


def text_config(tokenizer):
    return TEXT | {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
    }


def llama():
    tokenizer = byte_tokenizer()
    config = transformers.LlamaConfig(**text_config(tokenizer), max_position_embeddings=4096)
    return transformers.LlamaForCausalLM(config), tokenizer


def smolvlm():
    tokenizer, size = byte_tokenizer(), {"longest_edge": 32}
    images = transformers.Idefics3ImageProcessor(do_image_splitting=False, size=size, max_image_size=size)
    processor = transformers.Idefics3Processor(
        images, tokenizer, 4, chat_template=chat_template("<image>", False)
    )
    config = transformers.Idefics3Config(
        text_config=text_config(tokenizer) | {"model_type": "llama"},
        vision_config={key: TEXT[key] for key in list(TEXT)[:4]} | {"image_size": 32, "patch_size": 8},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
        scale_factor=2,
    )
    return transformers.Idefics3ForConditionalGeneration(config), processor


def qwen_processor(kind, videos):
    images = transformers.Qwen2VLImageProcessor(
        patch_size=8, size={"shortest_edge": 32 * 32, "longest_edge": 64 * 64}
    )
    template = chat_template("<|vision_start|><|image_pad|><|vision_end|>", True)
    return kind(images, byte_tokenizer(True), videos(), chat_template=template)


QWEN_VISION = {
    "depth": 1,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_heads": 2,
    "patch_size": 8,
    "out_hidden_size": 32,
}


def qwen3_vl():
    processor = qwen_processor(transformers.Qwen3VLProcessor, transformers.Qwen3VLVideoProcessor)
    config = transformers.Qwen3VLConfig(
        text_config=text_config(processor.tokenizer) | MROPE | {"head_dim": 16},
        vision_config=QWEN_VISION | {"deepstack_visual_indexes": [0], "num_position_embeddings": 16},
        **vision_ids(processor.tokenizer),
    )
    return transformers.Qwen3VLForConditionalGeneration(config), processor


def save_policy(make, folder):
    torch.manual_seed(0)
    for part in make():
        part.save_pretrained(folder)
    return folder


def qwen_image_edit():
    torch.manual_seed(0)
    processor = qwen_processor(transformers.Qwen2VLProcessor, transformers.Qwen2VLVideoProcessor)
    encoder = transformers.Qwen2_5_VLConfig(
        text_config=text_config(processor.tokenizer) | MROPE,
        vision_config=QWEN_VISION | {"fullatt_block_indexes": [0], "window_size": 32},
        **vision_ids(processor.tokenizer),
    )
    return diffusers.QwenImageEditPlusPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True, shift_terminal=0.02),
        vae=diffusers.AutoencoderKLQwenImage(
            base_dim=8,
            z_dim=4,
            dim_mult=[1, 1, 1],
            num_res_blocks=1,
            temperal_downsample=[False, True],
            latents_mean=[0.1, -0.2, 0.3, 0.0],
            latents_std=[0.5, 1.5, 1.0, 2.0],
        ),
        text_encoder=transformers.Qwen2_5_VLForConditionalGeneration(encoder),
        tokenizer=processor.tokenizer,
        processor=processor,
        transformer=diffusers.QwenImageTransformer2DModel(
            in_channels=16,
            out_channels=4,
            num_layers=2,
            attention_head_dim=16,
            num_attention_heads=2,
            joint_attention_dim=32,
            axes_dims_rope=(4, 6, 6),
        ),
    )
