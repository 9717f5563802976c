"""The works that the methods of a report or a bulletin may cite."""

REFERENCES = {
    "Anderson 2001": (
        "Anderson, M. J. (2001). A new method for non-parametric multivariate analysis of "
        "variance. Austral Ecology 26, 32–46. doi:10.1111/j.1442-9993.2001.01070.pp.x"
    ),
    "Gneiting and Raftery 2007": (
        "Gneiting, T., and Raftery, A. E. (2007). Strictly proper scoring rules, prediction, and "
        "estimation. Journal of the American Statistical Association 102, 359–378. "
        "doi:10.1198/016214506000001437"
    ),
    "Gneiting et al. 2005": (
        "Gneiting, T., Raftery, A. E., Westveld, A. H., and Goldman, T. (2005). Calibrated "
        "probabilistic forecasting using ensemble model output statistics and minimum CRPS "
        "estimation. Monthly Weather Review 133, 1098–1118. doi:10.1175/MWR2904.1"
    ),
    "Holm 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6, 65–70."
    ),
    "Knutti et al. 2017": (
        "Knutti, R., Sedláček, J., Sanderson, B. M., Lorenz, R., Fischer, E. M., and Eyring, V. "
        "(2017). A climate model projection weighting scheme accounting for performance and "
        "interdependence. Geophysical Research Letters 44, 1909–1918. doi:10.1002/2016GL072012"
    ),
    "Lindeman et al. 1980": (
        "Lindeman, R. H., Merenda, P. F., and Gold, R. Z. (1980). Introduction to Bivariate and "
        "Multivariate Analysis. Scott, Foresman."
    ),
    "Newlands et al. 2014": (
        "Newlands, N. K., Zamar, D. S., Kouadio, L. A., Zhang, Y., Chipanshi, A., Potgieter, A., "
        "Toure, S., and Hill, H. S. J. (2014). An integrated, probabilistic model for improved "
        "seasonal forecasting of agricultural crop yield under environmental uncertainty. "
        "Frontiers in Environmental Science 2, 17. doi:10.3389/fenvs.2014.00017"
    ),
    "Plischke 2010": (
        "Plischke, E. (2010). An effective algorithm for computing global sensitivity indices "
        "(EASI). Reliability Engineering and System Safety 95, 354–360. "
        "doi:10.1016/j.ress.2009.11.005"
    ),
    "Rizzo and Székely 2016": (
        "Rizzo, M. L., and Székely, G. J. (2016). Energy distance. WIREs Computational Statistics"
        " 8, 27–38. doi:10.1002/wics.1375"
    ),
    "Saldaña-Villota and Cotes-Torres 2021": (
        "Saldaña-Villota, T. M., and Cotes-Torres, J. M. (2021). Comparison of statistical "
        "indices for the evaluation of crop models performance."
    ),
    "Schäfer Rodrigues Silva et al. 2022": (
        "Schäfer Rodrigues Silva, A., Weber, T. K. D., Gayler, S., Guthke, A., Höge, M., Nowak, "
        "W., and Streck, T. (2022). Diagnosing similarities in probabilistic multi-model "
        "ensembles: an application to soil–plant-growth-modeling. Modeling Earth Systems and "
        "Environment. doi:10.1007/s40808-022-01427-1"
    ),
    "Willmott et al. 2012": (
        "Willmott, C. J., Robeson, S. M., and Matsuura, K. (2012). A refined index of model "
        "performance. International Journal of Climatology 32, 2088–2094. doi:10.1002/joc.2419"
    ),
    "Yao et al. 2018": (
        "Yao, Y., Vehtari, A., Simpson, D., and Gelman, A. (2018). Using stacking to average "
        "Bayesian predictive distributions (with discussion). Bayesian Analysis 13, 917–1007. "
        "doi:10.1214/17-BA1091"
    ),
}
"""By the words that cite them."""


def cited_in(text: str) -> list[str]:
    """The references of the works that a text cites, as "Yao et al. (2018)" or "Yao et al. 2018".

    >>> [reference[:8] for reference in cited_in("As Yao et al. (2018) did.")]
    ['Yao, Y.,']
    """
    return [work for citation, work in REFERENCES.items() if citation in text.replace("(", "")]
