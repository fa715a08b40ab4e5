// Draws the charts that evaluation/display/charts.py describes. An undefined figure is a gap, never a zero.

import * as echarts from "../vendor/echarts/echarts.esm.min.js";

// The series' colours, as design tokens. Neighbours differ in lightness too, and lines also in their symbols.
const PALETTE = ["accent", "warn", "move", "bad", "disputed", "partial", "muted"];
const TOKENS = [...PALETTE, "ink", "line", "card"];
const SYMBOLS = ["circle", "rect", "triangle", "diamond", "pin", "roundRect", "arrow"];
const CAPTION_HEIGHT = 40;

function tokensOf(style) {
  const tokens = Object.fromEntries(TOKENS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  return { ...tokens, palette: PALETTE.map((name) => tokens[name]) };
}

const fontFamily = () => getComputedStyle(document.body).fontFamily.replaceAll('"', "'");
const onScreen = () => tokensOf(getComputedStyle(document.documentElement));

// A saved chart goes into a paper, so it has the light theme: the rule that the dark one overrides.
function onPaper() {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  return tokensOf(rules.find((rule) => rule.selectorText === ":root" && rule.style.getPropertyValue("--ink")).style);
}

// Every figure of a chart is written here, with the decimals that charts.py gives.
function written(value, { decimals }) {
  if (typeof value !== "number") return "–";
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

function withInterval(chart, { seriesIndex, dataIndex, value }) {
  const interval = chart.series?.[seriesIndex]?.intervals?.[dataIndex];
  return written(value, chart) + (interval ? ` [${interval.map((end) => written(end, chart)).join(", ")}]` : "");
}

function axes(chart, tokens, width = Infinity) {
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
      axisLabel: { color: tokens.ink, width: Math.min(190, width / 3), overflow: "truncate" },
    },
    values: {
      ...common,
      type: "value",
      name: chart.axis,
      nameGap: 32,
      max: chart.most,
      splitLine: line,
      minInterval: 10 ** -chart.decimals,
      axisLabel: { color: tokens.muted, hideOverlap: true, formatter: (value) => written(value, chart) },
    },
  };
}

// Whiskers, placed on their own bar among the bars of one category.
function whiskers(chart, index, tokens) {
  const series = chart.series[index];
  const count = chart.series.length;
  const renderItem = (_params, api) => {
    const { offsetCenter } = api.barLayout({ count, barGap: "10%", barMaxWidth: 22 })[index];
    const [[left, y], [right]] = [1, 2].map((edge) => api.coord([api.value(edge), api.value(0)]));
    const stroke = (x1, y1, x2, y2) => ({
      type: "line",
      shape: { x1, y1: y1 + offsetCenter, x2, y2: y2 + offsetCenter },
      style: { stroke: tokens.ink },
    });
    const text = written(series.values[api.value(0)], chart);
    const style = { text, x: right + 5, y: y + offsetCenter, verticalAlign: "middle", fill: tokens.muted };
    const lines = [stroke(left, y, right, y), stroke(left, y - 4, left, y + 4), stroke(right, y - 4, right, y + 4)];
    return {
      type: "group",
      children: [...lines, { type: "text", style: { ...style, fontSize: 12, fontFamily: fontFamily() } }],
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

// Drawn as text, never as HTML.
function tooltip(tokens, formatter) {
  const colours = { backgroundColor: tokens.card, borderColor: tokens.line, textStyle: { color: tokens.ink } };
  return { renderMode: "richText", confine: true, formatter, ...colours };
}

const KINDS = {
  bars(chart, tokens, width) {
    const { names, values } = axes(chart, tokens, width);
    const bars = chart.series.map((series) => ({
      type: "bar",
      name: series.name,
      data: series.values,
      barGap: "10%",
      barMaxWidth: 22,
      itemStyle: { opacity: series.intervals ? 0.6 : 1 }, // so that the whiskers show
      label: {
        show: true,
        opacity: 1,
        position: "right",
        color: tokens.muted,
        // A whisker carries the label at its own end.
        formatter: ({ value, dataIndex }) => (series.intervals?.[dataIndex] ? "" : written(value, chart)),
      },
    }));
    const ranges = chart.series.flatMap((series, index) => (series.intervals ? [whiskers(chart, index, tokens)] : []));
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
    return { xAxis: { ...names, axisLabel }, yAxis: { ...values, nameGap: 52 }, series };
  },
  sunburst(chart, tokens, width) {
    const total = chart.rings.reduce((sum, { value }) => sum + value, 0);
    const share = (value) => `${written((100 * value) / total, chart)}%`;
    const data = chart.rings.map((ring, index) => {
      const itemStyle = { color: tokens.palette[index % PALETTE.length] };
      return { ...ring, itemStyle, children: ring.children.map((child) => ({ ...child, itemStyle })) };
    });
    const graphic = {
      type: "text",
      left: "center",
      bottom: 0,
      style: {
        text: chart.axis,
        fill: tokens.muted,
        width: Math.min(380, width),
        overflow: "break",
        align: "center",
        lineHeight: 17,
        fontFamily: fontFamily(),
      },
    };
    const levels = [
      {},
      {
        r0: "12%",
        r: "54%",
        itemStyle: { opacity: 0.45 },
        label: {
          rotate: 0,
          minAngle: 12,
          opacity: 1,
          color: tokens.ink,
          fontWeight: "bold",
          formatter: ({ data: ring }) =>
            ring.value > 0.09 * total ? `${ring.size}\n${share(ring.value)}` : `${ring.size}`,
        },
      },
      {
        r0: "54%",
        r: "86%",
        itemStyle: { opacity: 0.25 },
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
      tooltip: tooltip(tokens, ({ name, value }) => `${name}: ${written(value, { decimals: 0 })} (${share(value)})`),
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

function options(chart, tokens, width) {
  const several = chart.series?.length > 1;
  return {
    animation: false,
    color: tokens.palette,
    backgroundColor: tokens.card,
    textStyle: { fontFamily: fontFamily() },
    grid: { left: 8, right: 52, top: several ? 40 : 12, bottom: 8 },
    legend: { show: several, top: 0, type: "scroll", textStyle: { color: tokens.ink } },
    tooltip: tooltip(tokens, (point) => `${point.name}: ${withInterval(chart, point)}`),
    ...KINDS[chart.kind](chart, tokens, width),
  };
}

// Makes room for a line below the drawing, which says what it counts.
function withCaption(option, text, tokens, width) {
  const textStyle = { color: tokens.muted, fontSize: 12, fontWeight: "normal", width: width - 16, overflow: "break" };
  return {
    ...option,
    title: { text, textStyle, left: "center", bottom: 0 },
    grid: { ...option.grid, outerBounds: { left: 0, right: 0, top: 0, bottom: CAPTION_HEIGHT } },
    graphic: option.graphic && { ...option.graphic, bottom: CAPTION_HEIGHT },
  };
}

function save(chart, { clientWidth: width, clientHeight }) {
  const height = clientHeight + (chart.population ? CAPTION_HEIGHT : 0);
  const copy = echarts.init(null, null, { renderer: "svg", ssr: true, width, height });
  const tokens = onPaper();
  const option = options(chart, tokens, width);
  copy.setOption(chart.population ? withCaption(option, chart.population, tokens, width) : option);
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
  const paint = () => drawn.setOption(options(chart, onScreen(), area.clientWidth));
  paint();
  const theme = matchMedia("(prefers-color-scheme: dark)");
  theme.addEventListener("change", paint);
  drawn.on("click", ({ dataIndex }) => {
    if (chart.links) location.href = chart.links[dataIndex];
  });
  new ResizeObserver(() => {
    if (area.isConnected) return drawn.resize();
    theme.removeEventListener("change", paint);
    drawn.dispose();
  }).observe(area);
  figure.querySelector("button").addEventListener("click", () => save(chart, area));
}

const drawAll = () => document.querySelectorAll("[data-chart]").forEach(draw);
drawAll();
document.addEventListener("htmx:afterSwap", drawAll);
