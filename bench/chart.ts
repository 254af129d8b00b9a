import { format, quantile, type Row } from './harness.ts';

const COLOURS: Record<string, string> = {
  evenkeel: '#0f766e',
  Pepr: '#b45309',
  floor: '#94a3b8',
  split: '#14b8a6',
};
const BAR_HEIGHT = 16;
const BAR_START = 80;
const BAR_WIDTH = 460;

/** An SVG of the rows that compare evenkeel with another, each on its own scale. */
export function chartOf(rows: readonly Row[]): string {
  const shapes: string[] = [];
  let y = 8;
  for (const { work, unit, samples } of rows.filter((row) => Object.keys(row.samples).length > 1 && row.unit)) {
    const medians = Object.entries(samples).map(([name, taken]) => ({ name, value: quantile(taken, 0.5) }));
    const longest = Math.max(...medians.map(({ value }) => value));
    shapes.push(`<text x="12" y="${(y += 22)}" font-weight="600">${work}</text>`);
    y += 6;
    for (const { name, value } of medians) {
      const width = Math.round((value / longest) * BAR_WIDTH);
      shapes.push(
        `<text x="12" y="${y + 12}">${name}</text>`,
        `<rect x="${BAR_START}" y="${y}" width="${width}" height="${BAR_HEIGHT - 2}" rx="2" fill="${COLOURS[name] ?? '#64748b'}"/>`,
        `<text x="${BAR_START + width + 6}" y="${y + 12}">${format(value)} ${unit}</text>`,
      );
      y += BAR_HEIGHT;
    }
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="${y + 16}" font-family="sans-serif" font-size="12" fill="#1e293b">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
