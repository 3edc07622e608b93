import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

const HEIGHT = 150;
const DAY_SECONDS = 86_400;
/** A canvas cannot use CSS variables, so these colours suit both themes. */
const LINE = "#14a394";
const FILL = "#14a39422";
const TEXT = "#7d8590";
const GRID = { stroke: "#7d859026", width: 1 };

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export interface Series {
  name: string;
  unit: string;
  /** Seconds since the epoch. */
  times: number[];
  values: (number | null)[];
}

export function LineChart({ series, summary }: { series: Series; summary: string }) {
  const container = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = container.current;
    if (!element) return;
    const axis = { stroke: TEXT, grid: GRID, ticks: { show: false }, font: "11px system-ui, sans-serif" };
    const options: uPlot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      cursor: { y: false, drag: { x: false } },
      scales: { y: { range: (_, __, max) => [0, max * 1.1 || 1] } },
      axes: [
        {
          ...axis,
          size: 26,
          space: 50,
          grid: { show: false },
          values: (_, ticks, __, ___, step) => ticks.map((tick) => timeLabel(tick, step)),
        },
        { ...axis, size: 44, values: (_, ticks) => ticks.map((tick) => short.format(tick)) },
      ],
      series: [{}, { label: series.unit, stroke: LINE, fill: FILL, width: 2, points: { show: false } }],
    };
    const plot = new uPlot(options, [series.times, series.values], element);
    const sizer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizer.observe(element);
    return () => {
      sizer.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify(series)]);

  return (
    <figure class="card chart">
      <figcaption>
        <strong>{series.name}</strong>
        <span class="muted">{summary}</span>
      </figcaption>
      <div ref={container} />
    </figure>
  );
}

function timeLabel(seconds: number, step: number): string {
  const parts: Intl.DateTimeFormatOptions =
    step < DAY_SECONDS
      ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }
      : { month: "short", day: "numeric" };
  return new Date(seconds * 1000).toLocaleString("en", parts);
}

export function shortNumber(value: unknown): string {
  return typeof value === "number" ? short.format(value) : "–";
}

export interface Bar {
  name: string;
  href?: string;
  amount: number;
  shown: string;
}

export function BarChart({ bars }: { bars: Bar[] }) {
  const max = Math.max(...bars.map(({ amount }) => amount));
  return (
    <ul class="bars">
      {bars.map(({ name, href, amount, shown }, index) => (
        <li key={index}>
          <span title={name}>{href ? <a href={href}>{name}</a> : name}</span>
          <span class="track">
            <span style={{ width: `${(100 * amount) / (max || 1)}%` }} />
          </span>
          <span>{shown}</span>
        </li>
      ))}
    </ul>
  );
}
