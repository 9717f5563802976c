"""A report's methods paragraph, written for the study and options at hand, and its references."""

from importlib.metadata import version

from ..core.energy.arrangement import RESAMPLES
from ..core.energy.observed import ErrorModel
from ..core.fit.intervals import LEVEL
from ..core.study import Study
from .sentences import counted, listed

_SIMILARITY = (
    "Rizzo, M. L., and Székely, G. J. (2016). Energy distance. WIREs Computational Statistics 8.",
    "Schäfer Rodrigues Silva, A., Weber, T. K. D., Gayler, S., Guthke, A., Höge, M., Nowak, W., "
    "and Streck, T. (2022). Diagnosing similarities in probabilistic multi-model ensembles: an "
    "application to soil–plant-growth-modeling. doi:10.1007/s40808-022-01427-1.",
)
_JUDGING = (
    "Gneiting, T., and Raftery, A. E. (2007). Strictly proper scoring rules, prediction, and "
    "estimation. Journal of the American Statistical Association 102.",
    "Saldaña-Villota, T. M., and Cotes-Torres, J. M. (2021). Comparison of statistical indices for "
    "the evaluation of crop models performance. Revista Facultad Nacional de Agronomía "
    "Medellín 74.",
    "Willmott, C. J., Robeson, S. M., and Matsuura, K. (2012). A refined index of model "
    "performance. International Journal of Climatology 32.",
)
_OBSERVED_AS = {
    "paper": "An end-of-season observation with replicates or a standard deviation was taken as a "
    "Gaussian, and replicates within the season as their median",
    "gaussian": "An observation with replicates or a standard deviation was taken as a Gaussian",
    "median": "Replicate observations were taken as their median",
    "replicates": "Replicate observations were taken as an empirical distribution",
}


def methods(
    study: Study,
    variables: list[str],
    models: tuple[str, ...],
    errors: ErrorModel,
    fair: bool,
    centre: str,
) -> tuple[str, list[str]]:
    sizes = sorted({study.manifest.models[model] for model in models})
    members = (
        counted(sizes[0], "member") if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,} members"
    )
    cases = {case for variable in variables for case in study.cases_of(variable)}
    estimator = (
        "the unbiased estimator, clipped at zero after pooling" if fair else "all pairs of members"
    )
    text = (
        f"We compared the {listed(variables, 9)} simulated by {counted(len(models), 'model')} "
        f"({listed(models, 12)}), with {members} each, in {counted(len(cases), 'case')}, using "
        f"Stook {version('stook')}. Following Schäfer Rodrigues Silva et al. (2022), we measured "
        "similarity by the energy distance d = √(2E‖X − Y‖ − E‖X − X′‖ − E‖Y − Y′‖) (Rizzo and "
        f"Székely 2016), computed from {estimator}. Distances were pooled as the root mean square "
        "over the cases and days that all models shared, and clustered by average linkage, with "
        f"support from {RESAMPLES} bootstrap resamples of whole cases. "
    )
    if not study.observations["variable"].isin(variables).any():
        text += "Without observations, models were weighted by the inverse of their redundancy."
        return text, sorted(_SIMILARITY)
    assumed = f"; where no error was measured, {errors.assumed_percent:g}% of the value was assumed"
    text += (
        f"{_OBSERVED_AS[errors.form]}{assumed if errors.assumed_percent else ''}. The distance to "
        "a single observation is √(2·ES), where ES is the energy score, here equal to the CRPS "
        f"(Gneiting and Raftery 2007). We judged the fit of each model's {centre} by RMSE and "
        "relative RMSE, beside the other indices reviewed by Saldaña-Villota and Cotes-Torres "
        "(2021), with the refined index of agreement of Willmott et al. (2012); "
        f"{LEVEL:.0%} intervals come from resampling whole cases. Models were weighted equally, by "
        "the inverse of their redundancy, by that and their skill, and by stacking to minimise "
        "the mixture's CRPS. Each weighting was scored on cases left out of its fitting and tuning."
    )
    return text, sorted(_SIMILARITY + _JUDGING)
