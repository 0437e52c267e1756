"""What the painter's stages share: the model under accelerate, its updates and its checkpoint."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import set_seed
from diffusers.training_utils import cast_training_params
from tqdm import tqdm

from veduta_train.errors import Stop, WrongCall
from veduta_train.files import Json
from veduta_train.painter.model import Network, Painter, add_lora
from veduta_train.painter.recipe import Nft, Sft
from veduta_train.recipe import UNTRAINED
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

# A backward pass costs about two forward ones.
PASSES_PER_UPDATE = 3
Weights = dict[str, torch.Tensor]


def source_of(painter: Painter, workspace: Workspace, name: str) -> str | Path:
    if name == UNTRAINED:
        return painter.settings.name or workspace.model_of(name)
    workspace.report_of(name)
    return workspace.model_of(name)


class Training:
    """Every random draw is seeded by its step, so a resumed stage ends as an unbroken one would."""

    def __init__(self, painter: Painter, workspace: Workspace, stage: Sft | Nft) -> None:
        self.painter, self.workspace, self.stage = painter, workspace, stage
        # The last block's text stream reaches no output.
        unused = DistributedDataParallelKwargs(find_unused_parameters=True)
        self.accelerator = Accelerator(cpu=painter.device.type == "cpu", kwargs_handlers=[unused])
        if self.accelerator.distributed_type in ("FSDP", "DEEPSPEED"):
            raise WrongCall(
                "each process must hold the whole painter; launch with --multi_gpu, "
                "and use `lora` if it does not fit"
            )
        set_seed(seed_of(workspace.recipe.seed, stage.name))
        self.transformer = painter.load(
            source_of(painter, workspace, workspace.recipe.start_of(stage))
        ).train()
        if stage.lora:
            add_lora(self.transformer, stage.lora)
        if painter.settings.gradient_checkpointing:
            self.transformer.enable_gradient_checkpointing()
        cast_training_params(self.transformer)
        self.weights: Weights = {
            name: weight for name, weight in self.transformer.named_parameters() if weight.requires_grad
        }
        self.optimizer = torch.optim.AdamW(
            self.weights.values(), stage.learning_rate, (0.9, 0.98), weight_decay=1e-4, fused=True
        )
        self.network = self.accelerator.prepare(self.transformer)
        self.checkpoint = workspace.folder / stage.name / "checkpoints" / "state.pt"
        self.state: Json = {"step": 0, "compute": 0, "curve": [], "resumed": False}

    def seed(self, *parts: object) -> int:
        return seed_of(
            self.workspace.recipe.seed,
            self.stage.name,
            self.accelerator.process_index,
            self.state["step"],
            *parts,
        )

    def copy_of_weights(self) -> Weights:
        return {name: weight.detach().clone() for name, weight in self.weights.items()}

    def with_weights(self, weights: Weights) -> Network:
        return lambda **inputs: torch.func.functional_call(self.transformer, weights, kwargs=inputs)

    def mean(self, value: float) -> float:
        """Over the processes."""
        own = torch.tensor(float(value), device=self.painter.device)
        return float(self.accelerator.reduce(own, "sum")) / int(self.accelerator.num_processes)

    def update(self, losses: Sequence[Callable[[], torch.Tensor]], scale: float = 1) -> float:
        """One optimiser step on the sum of the losses, at `scale` times the learning rate."""
        total = 0.0
        for number, loss_of in enumerate(losses, 1):
            with nullcontext() if number == len(losses) else self.accelerator.no_sync(self.network):
                loss = loss_of()
                self.accelerator.backward(loss)
            total += loss.item()
        if not self.accelerator.clip_grad_norm_(self.weights.values(), 1).isfinite():
            raise Stop(
                f"stage `{self.stage.name}` diverged at step {self.state['step'] + 1}; "
                "lower its `learning_rate`"
            )
        self.optimizer.param_groups[0]["lr"] = self.stage.learning_rate * scale
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    def steps(self, count: int, is_over: Callable[[], bool] = bool) -> Iterator[int]:
        """The steps that are still due, from 1, with a checkpoint after every few."""
        if self.checkpoint.exists():
            saved = torch.load(self.checkpoint, self.painter.device)
            self.transformer.load_state_dict(saved["weights"], strict=False)
            self.optimizer.load_state_dict(saved["optimizer"])
            self.state = saved["state"] | {"resumed": True}
        with tqdm(
            total=count, initial=self.state["step"], disable=not self.workspace.is_main, mininterval=1
        ) as bar:
            while self.state["step"] < count and not is_over():
                self.state["step"] += 1
                yield self.state["step"]
                bar.set_postfix(
                    {
                        key: value
                        for point in self.state["curve"][-6:]
                        for key, value in point.items()
                        if key != "step"
                    },
                    False,
                )
                bar.update()
                if self.state["step"] % self.stage.every == 0 and self.workspace.is_main:
                    self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
                    draft = self.checkpoint.with_suffix(".draft")
                    torch.save(
                        {
                            "weights": self.weights,
                            "optimizer": self.optimizer.state_dict(),
                            "state": self.state,
                        },
                        draft,
                    )
                    draft.replace(self.checkpoint)

    def finish(self) -> dict[str, Any]:
        parameters = sum(weight.numel() for weight in self.transformer.parameters())
        if self.workspace.is_main:
            torch.nn.Module.to(self.transformer, self.painter.dtype)
            self.painter.save(self.transformer, self.workspace.model_of(self.stage.name))
        self.accelerator.free_memory()
        kept = {key: self.state[key] for key in ("compute", "curve", "resumed")}
        return {"method": self.stage.method, "steps": self.state["step"], "parameters": parameters, **kept}
