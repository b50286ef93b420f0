"""One variable at a time: ranks, tail indices, tail fits and the scoring model."""

from typing import TYPE_CHECKING

from tailcausal._lazy import lazy_names

_HOMES = {
    "rank": "_rank",
    "survival_copula": "_copula",
    "hill": "_hill",
    "tail_index_test": "_tail_index",
    "fit_gpd": "_gpd",
    "GPDFit": "_gpd",
    "TailModel": "_tail_model",
    "ReturnLevel": "_return_level",
}

if TYPE_CHECKING:
    from tailcausal.margins._copula import survival_copula as survival_copula
    from tailcausal.margins._gpd import GPDFit as GPDFit
    from tailcausal.margins._gpd import fit_gpd as fit_gpd
    from tailcausal.margins._hill import hill as hill
    from tailcausal.margins._rank import rank as rank
    from tailcausal.margins._return_level import ReturnLevel as ReturnLevel
    from tailcausal.margins._tail_index import tail_index_test as tail_index_test
    from tailcausal.margins._tail_model import TailModel as TailModel
else:
    __all__ = list(_HOMES)
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)
