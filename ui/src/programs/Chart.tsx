import { useState } from "react";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { compact, count } from "../i18n/format";
import type { ChartData } from "./output";
import { ticksFor } from "./scale";

const mostLabels = 12;

/** Bars or lines that a program has drawn. The same numbers are one click away, as a table. */
export function Chart({ chart }: { chart: ChartData }) {
  const [asTable, setAsTable] = useState(false);
  const { x, labels, series } = chart;
  const title = chart.title ?? series.map(({ name }) => name).join(", ");
  const rows = labels.map((label, i) => ({
    [x]: label,
    ...Object.fromEntries(series.map(({ name, values }) => [name, values[i] ?? null])),
  }));
  return (
    <figure className="program-chart">
      <figcaption>
        <strong>{title}</strong>
        <button type="button" className="link" aria-pressed={asTable} onClick={() => setAsTable(!asTable)}>
          {asTable ? t.programs.showChart : t.programs.showTable}
        </button>
      </figcaption>
      {asTable ? <Value value={rows} /> : <Plot chart={chart} title={title} />}
    </figure>
  );
}

function Plot({ chart: { type, labels, series }, title }: { chart: ChartData; title: string }) {
  const [pointed, setPointed] = useState<number>();
  const lines = series.map(({ values }) => labels.map((_, i) => (values[i] == null ? undefined : Number(values[i]))));
  const ticks = ticksFor(lines.flat().filter((value) => value !== undefined));
  const [bottom, top] = [ticks[0]!, ticks.at(-1)!];
  // The drawing is one unit wide for each label and 100 high, and is stretched to its frame.
  const y = (value: number) => (100 * (top - value)) / (top - bottom);
  const stride = Math.ceil(labels.length / mostLabels);
  const Marks = type === "line" ? Line : Bars;
  return (
    <>
      <div className="plot">
        <div className="ticks" aria-hidden>
          {ticks.toReversed().map((tick) => (
            <span key={tick}>{Math.abs(top - bottom) < 10_000 ? count(tick) : compact(tick)}</span>
          ))}
        </div>
        <svg viewBox={`0 0 ${labels.length} 100`} preserveAspectRatio="none" role="img" aria-label={title}>
          {ticks.map((tick) => (
            <line key={tick} className={tick === 0 ? "zero" : "grid"} x2={labels.length} y1={y(tick)} y2={y(tick)} />
          ))}
          {lines.map((values, place) => (
            <g key={place} data-series={place}>
              <Marks values={values} y={y} place={place} places={lines.length} />
            </g>
          ))}
          {labels.map((_, i) => (
            <rect key={i} className="column" x={i} width={1} height={100} onPointerEnter={() => setPointed(i)} />
          ))}
        </svg>
        <div className={labels.length > 4 ? "labels many" : "labels"} aria-hidden>
          {labels.map((label, i) => (
            <span key={i}>{i % stride === 0 && <span title={label}>{label}</span>}</span>
          ))}
        </div>
      </div>
      <p className="legend muted small">
        {series.map(({ name }, place) => {
          const value = pointed === undefined ? undefined : lines[place]?.[pointed];
          return (
            <span key={place} data-series={place}>
              {name} {value !== undefined && <strong>{count(value)}</strong>}
            </span>
          );
        })}
        {pointed !== undefined && labels[pointed]}
      </p>
    </>
  );
}

interface MarksProps {
  values: (number | undefined)[];
  y: (value: number) => number;
  /** Which of how many series it is. */
  place: number;
  places: number;
}

function Bars({ values, y, place, places }: MarksProps) {
  const filled = Math.min(0.75, 0.12 * values.length);
  const width = filled / places;
  return values.map((value = 0, i) => (
    <rect
      key={i}
      x={i + (1 - filled) / 2 + place * width}
      y={Math.min(y(value), y(0))}
      width={width}
      height={Math.abs(y(value) - y(0))}
    />
  ));
}

/** A missing value leaves a gap. */
function Line({ values, y }: MarksProps) {
  const points = values.map((value, i) => (value === undefined ? "" : `${i + 0.5} ${y(value)}`));
  const path = points.map((point, i) => point && (points[i - 1] ? `L${point}` : `M${point}h0`));
  const dots = values.length > 50 ? [] : points.map((point) => point && `M${point}h0`);
  return (
    <>
      <path d={path.join("")} />
      <path className="dots" d={dots.join("")} />
    </>
  );
}
