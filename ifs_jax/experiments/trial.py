"""One variation of a study's config."""

import copy
import dataclasses

from ml_collections import ConfigDict

from ifs_jax.models.encoders import ENCODERS

PARADIGM_TITLES = {"l1": "L1", "l2": "L2", "joint": "L1 + L2", "semi": "L1 + L2 + L3"}
_KEYS = {
    "encoder": "model.encoder",
    "decoder": "model.sequence_decoder",
    "paradigm": "model.paradigm",
    "seed": "train.seed",
    "julia_count": "data.julia_train_count",
    "lsystem_set": "data.lsystem_set",
}


@dataclasses.dataclass(frozen=True)
class Trial:
    encoder: str
    decoder: str
    paradigm: str
    seed: int
    julia_count: int
    lsystem_set: str

    @classmethod
    def of(cls, config: ConfigDict) -> "Trial":
        return cls(**{field: config[key] for field, key in _KEYS.items()})

    def applied_to(self, config: ConfigDict) -> ConfigDict:
        changed = copy.deepcopy(config)
        changed.update_from_flattened_dict({key: getattr(self, field) for field, key in _KEYS.items()})
        return changed

    def name(self, usual: "Trial") -> str:
        """Its folder's name, which leaves out the data and the seed where they are the usual ones."""
        extras = {
            "seed": f"seed{self.seed}",
            "julia_count": f"julia{self.julia_count}",
            "lsystem_set": self.lsystem_set,
        }
        unusual = [text for field, text in extras.items() if getattr(self, field) != getattr(usual, field)]
        return "-".join([self.encoder, self.decoder, self.paradigm, *unusual])

    @property
    def title(self) -> str:
        return f"{ENCODERS[self.encoder].title}, {PARADIGM_TITLES[self.paradigm]}"
