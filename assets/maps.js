// On a map, a click chooses a place and a drag filters to an area. A map's layout has a `meta`.

window.stook = window.stook || {};

(() => {
  const tidy = (degrees, digits = 6) => Number(degrees.toFixed(digits));

  /** The change to a filter that keeps this area, in place of any other. */
  function areaLink({ latitude, longitude, start }, [west, east], [south, north]) {
    const isArea = (text) => [latitude, longitude].includes(text.split(/[<>=!]/)[0].trim());
    const others = new URLSearchParams(location.search).getAll("where").filter((text) => !isArea(text));
    // The study's longitudes run from `start`, and a range may go on past their end.
    const own = (x) => tidy(start + ((((x - start) % 360) + 360) % 360));
    const between = (name, low, high) => (low > high ? [`${name}=${low}..${high}`] : [`${name}>=${low}`, `${name}<=${high}`]);
    const across = east - west < 360 ? between(longitude, own(west), own(east)) : [];
    return `?${stook.asChange("where", [...others, ...between(latitude, tidy(south), tidy(north)), ...across])}&place=`;
  }

  stook.placeLink = ({ layout: { meta } }, { x, y, data }) => {
    if (!meta?.latitude) return undefined;
    if (meta.choosing) return `?place=${tidy(y)},${tidy(x)}`;
    const around = (middle, size = 2e-4) => [middle - size / 2, middle + size / 2];
    return areaLink(meta, around(x, data.dx), around(y, data.dy));
  };

  stook.chooseArea = (chart, range) => {
    if (!chart.layout.meta?.latitude || !range) return;
    const digits = Math.max(0, 2 - Math.floor(Math.log10(Math.abs(range.y[1] - range.y[0]) || 1)));
    const sides = (ends) => ends.map((end) => tidy(end, digits)).sort((a, b) => a - b);
    const link = areaLink(chart.layout.meta, sides(range.x), sides(range.y));
    Plotly.relayout(chart, { selections: [] });
    stook.go(link);
  };
})();
