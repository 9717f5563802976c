// Charts are exported in the browser: on white, under their title, and at print resolution.

document.addEventListener("click", async (event) => {
  if (!event.target.matches("button.export")) return;
  const card = event.target.closest(".card");
  const chart = card.querySelector(".plot");
  await stook.draw(chart);
  const escaped = (selector) => card.querySelector(selector).innerHTML;
  // Plotly doesn't wrap text, and a character of the caption is under 6 pixels wide.
  const line = new RegExp(`\\S.{0,${Math.floor(chart.clientWidth / 6)}}(?= |$)|\\S+`, "g");
  const caption = escaped(".caption").match(line) ?? [""];
  const room = 63 + 13 * caption.length;
  const title = {
    text: escaped("h2"),
    subtitle: { text: caption.join("<br>"), font: { size: 10 } },
    font: { size: 14 },
    x: 0.01,
    y: 1,
    yanchor: "top",
    pad: { t: 16 },
  };
  const margin = { ...chart.layout.margin, t: (chart.layout.margin?.t ?? 12) + room };
  const layout = { ...chart.layout, title, margin, paper_bgcolor: "white" };
  const format = event.target.textContent.toLowerCase();
  Plotly.downloadImage(
    { data: chart.data, layout, config: { topojsonURL: stook.address("assets/") } },
    {
      format,
      filename: card.querySelector(".actions .file").dataset.stem, // as its CSV is named
      width: chart.clientWidth,
      height: chart.clientHeight + room,
      scale: format === "png" ? 4 : 1,
    },
  );
});
