"""Study 2: sized for a laptop, or `:paper` for the study's recipe. A sweep varies the depths."""

from ml_collections import ConfigDict

from natded.config import defaults, with_variant

_ARMS = (
    "name=decoder-depth derivations.models=lstm+transformer derivations.decoder_layers=1,2,3,4",
    "name=encoder-depth derivations.models=lstm+transformer derivations.decoder_layers=3"
    " derivations.encoder_layers=1,2,3,4",
    "name=loss derivations.models=transformer derivations.loss=nearest,smallest,fixed",
    "name=split derivations.models=transformer derivations.split=random,key",
)


def get_config(variant: str = "") -> ConfigDict:
    config = defaults()
    config.study = "derivations"
    config.sweep.update(grid=";".join(_ARMS), seeds="0", mode="train")
    if variant == "paper":
        config.derivations.update(models="feed-forward,lstm,transformer", split="random")
        return config
    config.derivations.update(width=64, decoder_layers=2, epochs=3, rate=2e-3)
    config.model.update(layers=4, width=96, positions="rope", lookback=4)
    config.train.update(optimizer="muon", steps=5_000, batch=64, rate=4e-3, final_rate=0, warmup=50)
    return with_variant(config, variant)
