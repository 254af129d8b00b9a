import { type ReactNode, useEffect, useRef, useState } from 'react';
import uPlot from 'uplot';

export interface Line {
  label: string;
  colour: string;
  values: (number | null)[];
  /** Not drawn while it rests at zero. */
  onlyAboveZero?: boolean;
}

interface ChartProps {
  title: string;
  /** In milliseconds since 1970. */
  times: number[];
  lines: Line[];
  format: (value: number) => string;
}

const HEIGHT = 104;
/** A canvas cannot follow the theme, so these read on both. */
const INK = '#7d8996';
const GRID = '#7d899626';

/** The legend shows the values under the pointer, or else the latest. */
export function Chart({ title, times, lines, format }: ChartProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number | null>();

  useEffect(() => {
    const chart = (plot.current = new uPlot(optionsFor(lines, format, setPointed), [[], [], []], frame.current!));
    const sizes = new ResizeObserver(([entry]) => chart.setSize({ width: entry!.contentRect.width, height: HEIGHT }));
    sizes.observe(frame.current!);
    return () => {
      sizes.disconnect();
      chart.destroy();
    };
  }, []);
  useEffect(() => plot.current!.setData([times, ...lines.map(drawnValues)]), [times, lines]);

  const shown = pointed ?? lines[0]!.values.findLastIndex((value) => value !== null);
  return (
    <figure className="chart">
      <figcaption>
        <span>{title}</span>
        {lines.map(({ label, colour, values }) => (
          <span key={label} className="key">
            <i style={{ background: colour }} /> {label}{' '}
            <b>{typeof values[shown] === 'number' ? format(values[shown]) : '–'}</b>
          </span>
        ))}
      </figcaption>
      <div ref={frame} style={{ height: HEIGHT }} aria-hidden />
    </figure>
  );
}

function drawnValues({ values, onlyAboveZero }: Line): Line['values'] {
  if (!onlyAboveZero) return values;
  return values.map((value, index) => (value || values[index - 1] || values[index + 1] ? value : null));
}

function optionsFor(
  lines: Line[],
  format: ChartProps['format'],
  onPoint: (index?: number | null) => void,
): uPlot.Options {
  const axis = { stroke: INK, font: '10px Inter, system-ui, sans-serif', ticks: { show: false }, gap: 4 };
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short', hourCycle: 'h23' });
  return {
    width: 0,
    height: HEIGHT,
    ms: 1,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: 'overview' } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx)] },
    scales: { y: { range: (_plot, _min, max) => [0, Math.max(max ?? 0, 2) * 1.1] } },
    axes: [
      {
        ...axis,
        size: 20,
        space: 56,
        incrs: [60_000, 120_000, 300_000],
        grid: { show: false },
        values: (_plot, ticks) => ticks.map((tick) => clock.format(tick)),
      },
      { ...axis, size: 46, space: 24, grid: { stroke: GRID, width: 1 }, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      ...lines.map(({ colour, onlyAboveZero }, index) => ({
        stroke: colour,
        fill: index === 0 ? `${colour}22` : undefined,
        width: 1.5,
        spanGaps: !onlyAboveZero,
        // A lone point makes no line.
        points: {
          size: 4,
          fill: colour,
          show: (plot: uPlot, at: number) =>
            !onlyAboveZero && [...plot.data[at]!].filter((value) => value !== null).length < 12,
        },
      })),
    ],
  };
}
