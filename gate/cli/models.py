"""`gate models`."""

import json

import typer

from gate.cli.options import AsJson, Config

models = typer.Typer(
    no_args_is_help=True, help="The pretrained models of the standard verifier and the diagnosis."
)


@models.command()
def pull(as_json: AsJson = False, config: Config = None) -> None:
    """Download and convert the models, so that the gate can start with no network."""
    from gate.forensics.embedder import embedding_folder
    from gate.settings import load_settings
    from gate.verifier import entailment_folder

    settings = load_settings(config)
    folders = {"entailment": str(entailment_folder(settings)), "embedding": str(embedding_folder(settings))}
    if as_json:
        print(json.dumps({"models_dir": str(settings.models_dir), "models": folders}))
        return
    for role, folder in folders.items():
        print(f"{role}: {folder}")
    print(f"For a machine with no network, copy {settings.models_dir} there and set GATE_MODELS_DIR.")
