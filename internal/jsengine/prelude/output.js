// What a program shows beside its value: a log and charts.

const MAX_LOG = 100_000;
const MAX_CHARTS = 10;
const MAX_CHART_ROWS = 500;
const MAX_CHART_SERIES = 8;

let log = "";
const charts = [];

function print(...values) {
  if (log.length > MAX_LOG) return;
  const show = (value) => (typeof value === "object" ? nativeStringify(value, keepContent) : String(value));
  log += values.map(show).join(" ") + "\n";
  if (log.length > MAX_LOG) log = log.slice(0, MAX_LOG) + `\n[The log ends here, at ${MAX_LOG} characters.]\n`;
}

function chart({ type = "bar", title = "", x, y, rows } = {}) {
  const names = [y].flat();
  const require = (holds, rule) => {
    if (!holds) throw new TypeError("chart: " + rule);
  };
  require(type === "bar" || type === "line", 'type is "bar" or "line"');
  require(Array.isArray(rows) && rows.length > 0, "rows is a list of objects, and not empty");
  require(rows.length <= MAX_CHART_ROWS, `at most ${MAX_CHART_ROWS} rows fit; group them first`);
  require(names.length > 0 && names.length <= MAX_CHART_SERIES, `y names 1 to ${MAX_CHART_SERIES} fields`);
  require(charts.length < MAX_CHARTS, `a program draws at most ${MAX_CHARTS} charts`);
  for (const name of [x, ...names]) {
    const found = typeof name === "string" && rows.some((row) => name in row);
    require(found, `x and y name fields of the rows, which are: ${Object.keys(rows[0]).join(", ")}`);
  }
  const point = (value) => {
    if (value === null || value === undefined || value === "") return null;
    require(Number.isFinite(Number(value)), `${nativeStringify(value)} is no number`);
    return Number(value);
  };
  charts.push({
    type,
    title: String(title),
    x,
    labels: rows.map((row) => String(row[x] ?? "")),
    series: names.map((name) => ({ name, values: rows.map((row) => point(row[name])) })),
  });
}
