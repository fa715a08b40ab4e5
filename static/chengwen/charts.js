// The dashboard's charts. An undefined figure is a gap, never a zero.

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function draw(id, config, query) {
  const canvas = document.getElementById(id);
  const onClick = (_event, [hit]) => hit && (location.href = `${canvas.dataset.behind}?${new URLSearchParams(query(hit.index))}`);
  new Chart(canvas, { ...config, options: { maintainAspectRatio: false, animation: false, onClick, ...config.options } });
}

function drawAll(report) {
  Object.assign(Chart.defaults, { color: token("muted"), borderColor: token("line") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const scale = { suggestedMin: 0, max: 1 };

  const labels = [...document.querySelectorAll("[data-label]")];
  const figures = labels.map(({ dataset }) => report.labels.per_label[dataset.label]);
  const datasets = [
    { type: "line", showLine: false, clip: false, data: figures.map(({ alpha }) => alpha), pointRadius: 6, backgroundColor: token("accent") },
    { data: figures.map(({ alpha_interval }) => alpha_interval), barThickness: 10, backgroundColor: token("drafted") },
  ];
  draw(
    "label-chart",
    {
      type: "bar",
      data: { labels: labels.map(({ textContent }) => textContent), datasets },
      options: { indexAxis: "y", scales: { x: { ...scale, title: { display: true, text: "α" } } }, plugins: { legend: { display: false } } },
    },
    (index) => ({ label: labels[index].dataset.label }),
  );

  const names = document.getElementById("trend-chart").dataset;
  const line = (key, colour, pointStyle) => ({
    label: names[key],
    data: report.trend.map((period) => period[key]),
    borderColor: token(colour),
    backgroundColor: token(colour),
    pointStyle,
    pointRadius: 5,
    clip: false,
  });
  draw(
    "trend-chart",
    {
      type: "line",
      data: { labels: report.trend.map((period) => [period.from, `n=${period.edit_f1_n}`]), datasets: [line("alpha", "accent", "circle"), line("edit_f1", "warn", "rect")] },
      options: { scales: { x: { offset: true }, y: scale }, plugins: { legend: { labels: { usePointStyle: true } } } },
    },
    (index) => ({ from: report.trend[index].from }),
  );
}

const data = document.getElementById("report");
if (data) drawAll(JSON.parse(data.textContent));
