// Draws the charts that evaluation/display/charts.py describes. An undefined figure is a gap, never a zero.

import * as echarts from "../vendor/echarts/echarts.esm.min.js";

const COLOURS = ["#2a8a82", "#d99a2b", "#5470c6", "#c4553f", "#8a66b0", "#6f9a3d", "#7b858c"];
const SYMBOLS = ["circle", "rect", "triangle", "diamond", "pin", "roundRect", "arrow"];
// A saved chart goes into a paper, whatever the page's theme.
const ON_PAPER = { ink: "#22262a", muted: "#636a70", line: "#e0ded7", card: "#ffffff" };

function onScreen() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(Object.keys(ON_PAPER).map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

const rounded = (value) => (typeof value === "number" ? String(+value.toPrecision(4)) : "–");

function axes(chart, tokens) {
  const line = { lineStyle: { color: tokens.line } };
  const common = {
    axisLine: line,
    axisTick: { show: false },
    nameLocation: "middle",
    nameTextStyle: { color: tokens.muted },
  };
  return {
    names: {
      ...common,
      type: "category",
      data: chart.categories,
      axisLabel: { color: tokens.ink, width: 190, overflow: "truncate" },
    },
    values: {
      ...common,
      type: "value",
      name: chart.axis,
      nameGap: 32,
      max: chart.most,
      splitLine: line,
      axisLabel: { color: tokens.muted },
    },
  };
}

// Whiskers, placed on their own bar among the bars of one category.
function whiskers(series, index, count, tokens) {
  const renderItem = (_params, api) => {
    const { offsetCenter } = api.barLayout({ count, barGap: "10%", barMaxWidth: 22 })[index];
    const [[left, y], [right]] = [1, 2].map((edge) => api.coord([api.value(edge), api.value(0)]));
    const stroke = (x1, y1, x2, y2) => ({
      type: "line",
      shape: { x1, y1: y1 + offsetCenter, x2, y2: y2 + offsetCenter },
      style: { stroke: tokens.ink },
    });
    return {
      type: "group",
      children: [stroke(left, y, right, y), stroke(left, y - 4, left, y + 4), stroke(right, y - 4, right, y + 4)],
    };
  };
  const data = series.intervals.flatMap((interval, at) => (interval ? [[at, ...interval]] : []));
  return {
    type: "custom",
    name: series.name,
    renderItem,
    data,
    encode: { y: 0, x: [1, 2] },
    z: 5,
    silent: true,
    tooltip: { show: false },
  };
}

const KINDS = {
  bars(chart, tokens) {
    const { names, values } = axes(chart, tokens);
    const bars = chart.series.map((series) => ({
      type: "bar",
      name: series.name,
      data: series.values,
      barGap: "10%",
      barMaxWidth: 22,
      label: {
        show: !series.intervals,
        position: "right",
        color: tokens.muted,
        formatter: ({ value }) => rounded(value),
      },
    }));
    const ranges = chart.series.flatMap((series, index) =>
      series.intervals ? [whiskers(series, index, bars.length, tokens)] : [],
    );
    return { xAxis: values, yAxis: { ...names, inverse: true }, series: [...bars, ...ranges] };
  },
  lines(chart, tokens) {
    const { names, values } = axes(chart, tokens);
    const many = chart.categories.length > 40;
    const series = chart.series.map(({ name, values: data }, index) => ({
      type: "line",
      name,
      data,
      symbol: SYMBOLS[index % SYMBOLS.length],
      symbolSize: 9,
      showSymbol: !many,
    }));
    const axisLabel = { ...names.axisLabel, interval: many ? Math.ceil(chart.categories.length / 8) : "auto" };
    return { xAxis: { ...names, axisLabel }, yAxis: { ...values, nameGap: 44 }, series };
  },
  sunburst(chart, tokens) {
    const total = chart.rings.reduce((sum, { value }) => sum + value, 0);
    const share = (value) => `${((100 * value) / total).toFixed(1)}%`;
    const data = chart.rings.map((ring, index) => {
      const itemStyle = { color: COLOURS[index % COLOURS.length] };
      return { ...ring, itemStyle, children: ring.children.map((child) => ({ ...child, itemStyle })) };
    });
    const graphic = {
      type: "text",
      left: "center",
      bottom: 0,
      style: { text: chart.axis, fill: tokens.muted, width: 380, overflow: "break", align: "center", lineHeight: 17 },
    };
    const levels = [
      {},
      {
        r0: "12%",
        r: "54%",
        label: {
          rotate: 0,
          minAngle: 12,
          color: "#fff",
          fontWeight: "bold",
          formatter: ({ data: ring }) =>
            ring.value > 0.09 * total ? `${ring.size}\n${share(ring.value)}` : `${ring.size}`,
        },
      },
      {
        r0: "54%",
        r: "86%",
        itemStyle: { opacity: 0.55 },
        label: {
          minAngle: 5,
          color: tokens.ink,
          opacity: 1,
          fontSize: 11,
          overflow: "truncate",
          width: 84,
          formatter: ({ data: ring }) => ring.codes.join("+"),
        },
      },
    ];
    const itemStyle = { borderColor: tokens.card, borderWidth: 2 };
    return {
      graphic,
      series: [
        {
          type: "sunburst",
          center: ["50%", "44%"],
          data,
          levels,
          itemStyle,
          sort: null,
          nodeClick: false,
          emphasis: { focus: "none" },
        },
      ],
    };
  },
};

function options(chart, tokens) {
  const several = chart.series?.length > 1;
  return {
    animation: false,
    color: COLOURS,
    backgroundColor: tokens.card,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily.replaceAll('"', "'") },
    grid: { left: 8, right: 44, top: several ? 40 : 12, bottom: 8 },
    legend: { show: several, top: 0, type: "scroll", textStyle: { color: tokens.ink } },
    // Drawn as text, never as HTML.
    tooltip: { renderMode: "richText", confine: true, formatter: ({ name, value }) => `${name}: ${rounded(value)}` },
    ...KINDS[chart.kind](chart, tokens),
  };
}

function save(chart, { clientWidth: width, clientHeight: height }) {
  const copy = echarts.init(null, null, { renderer: "svg", ssr: true, width, height });
  copy.setOption(options(chart, ON_PAPER));
  const href = URL.createObjectURL(new Blob([copy.renderToSVGString()], { type: "image/svg+xml" }));
  copy.dispose();
  Object.assign(document.createElement("a"), { href, download: `${chart.key}.svg` }).click();
}

function heightOf(chart) {
  if (chart.kind === "bars") return chart.categories.length * (chart.series.length * 20 + 16) + 90;
  return chart.kind === "sunburst" ? 480 : 260;
}

function draw(figure) {
  const chart = JSON.parse(figure.dataset.chart);
  delete figure.dataset.chart;
  const area = figure.querySelector(".chart");
  area.style.height = `${heightOf(chart)}px`;
  const drawn = echarts.init(area, null, { renderer: "svg" });
  drawn.setOption(options(chart, onScreen()));
  drawn.on("click", ({ dataIndex }) => {
    if (chart.links) location.href = chart.links[dataIndex];
  });
  new ResizeObserver(() => (area.isConnected ? drawn.resize() : drawn.dispose())).observe(area);
  figure.querySelector("button").addEventListener("click", () => save(chart, area));
}

const drawAll = () => document.querySelectorAll("[data-chart]").forEach(draw);
drawAll();
document.addEventListener("htmx:afterSwap", drawAll);
