"""The command line. Torch is imported only once a recipe has been read, so that mistakes show at once."""

import argparse
import json
import os
import sys
from pathlib import Path

from veduta_train.errors import Stop, WrongCall, notice
from veduta_train.painter.recipe import PainterRecipe
from veduta_train.policy.recipe import PolicyRecipe
from veduta_train.recipe import read


def train(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="veduta-train",
        description="Run a training recipe. Run again, it goes on from its last checkpoint.",
        epilog="To serve a trained model: veduta-train serve FOLDER",
    )
    parser.add_argument("recipe", type=Path, metavar="RECIPE.toml")
    parser.add_argument("--seed", type=int, metavar="N", help="in place of the recipe's")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: veduta-out/RECIPE")
    parser.add_argument("--stage", metavar="NAME", help="train only this stage, and evaluate nothing")
    parser.add_argument("--check", action="store_true", help="only read the recipe")
    options = parser.parse_args(arguments)
    recipe = read(options.recipe, {"policy": PolicyRecipe, "painter": PainterRecipe}, options.seed)
    if options.stage and options.stage not in recipe.stage_names():
        raise WrongCall(
            f"there is no stage `{options.stage}`; the recipe has {', '.join(recipe.stage_names())}"
        )
    if options.check:
        print(f"{options.recipe}: stages {', '.join(recipe.stage_names())}")
        return
    from veduta_train.workspace import Workspace

    folder = options.output or Path("veduta-out") / options.recipe.stem
    with Workspace.open(folder, recipe, options.recipe) as workspace:
        if isinstance(recipe, PolicyRecipe):
            from veduta_train.policy.run import run as run_policy

            metrics = run_policy(recipe, workspace, options.stage)
        else:
            from veduta_train.painter.run import run as run_painter

            assert isinstance(recipe, PainterRecipe)
            metrics = run_painter(recipe, workspace, options.stage)
        if metrics and workspace.is_main:
            if metrics["simulated"]:
                notice("Simulated: these figures test mechanisms, not picture quality.")
            scores = {key: metrics[key] for key in ("held_out", "validation") if metrics.get(key)}
            print(json.dumps(scores | {"metrics": str(folder / "metrics.json")}, indent=2))


def serve(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="veduta-train serve",
        description="Offer a trained policy or painter as an OpenAI-style server, and print its address.",
    )
    parser.add_argument("model", type=Path, metavar="FOLDER", help="a stage's folder, or its model folder")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="0 takes any free port")
    parser.add_argument("--host", default="127.0.0.1", help="any address but loopback needs VEDUTA_TOKEN")
    options = parser.parse_args(arguments)
    from veduta_train.serving import serve as serve_model

    serve_model(options.model, options.host, options.port)


def main() -> None:
    arguments = sys.argv[1:]
    # On a CPU, each length of sequence gets kernels of its own, and a thousand of them hold gigabytes.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    try:
        if arguments[:1] == ["serve"]:
            serve(arguments[1:])
        else:
            train(arguments)
    except Stop as stop:
        notice(f"error: {stop}")
        sys.exit(stop.exit_code)
    except OSError as cause:
        notice(f"error: {cause}. Mend that and run the same command again; finished work is kept.")
        sys.exit(1)
    except KeyboardInterrupt:
        notice("Interrupted. Run the same command again to go on from the last checkpoint.")
        sys.exit(130)
