"""Facts about cases, to tint or group them by."""

import pandas as pd


def with_wetness(cases: pd.DataFrame) -> pd.DataFrame:
    """The covariates that vary, led by rain ÷ temperature if both are there, then by numbers."""
    cases = cases.loc[:, cases.nunique() > 1]
    numbers = cases.select_dtypes("number").drop(columns="year", errors="ignore")
    ordered = cases[[*numbers, *(name for name in cases if name not in numbers)]]
    rain, heat = (
        numbers.filter(regex=f"(?i)^({word})") for word in ("rain|precip", "temp|tmean|tavg")
    )
    if rain.empty or heat.empty or (heat.iloc[:, 0] <= 0).any():
        return ordered
    wetness = (rain.iloc[:, 0] / heat.iloc[:, 0]).rename("rain ÷ temperature")
    return pd.concat([wetness, ordered.drop(columns=wetness.name, errors="ignore")], axis=1)
