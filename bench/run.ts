// npm run bench -- [SUITE...] [--rounds N] [--chart FILE] [--peer NAME=COMMAND...]
import { writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { chartOf } from './chart.ts';
import { format, quantile, Report, type Row, type Suite } from './harness.ts';

/** Each is a file beside this one. Those that are false take minutes, and run only when named. */
const suites: Record<string, boolean> = {
  pool: true,
  cold: true,
  latency: true,
  large: true,
  scaling: true,
  untuned: true,
  failover: true,
  load: true,
  admission: true,
  conversion: false,
  designate: true,
  records: true,
  openstack: true,
  cdi: true,
  dsci: true,
  selection: false,
  dashboard: false,
  'large-pool': false,
  huge: false,
  commands: false,
};

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    chart: { type: 'string' },
    peer: { type: 'string', multiple: true, default: [] },
  },
});
const unknown = positionals.find((name) => !(name in suites));
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: ${Object.keys(suites).join(', ')}.`);
  process.exit(1);
}

const peers = new Map(
  values.peer.map((text): [string, string] => {
    const [, name, command] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (name && command) return [name, command];
    console.error(`--peer needs a name and a command, such as --peer 'mine=./widget-controller'.`);
    process.exit(1);
  }),
);

function cell({ samples, unit }: Row, contender: string): string {
  const taken = samples[contender];
  if (!taken) return '';
  const spread = taken.length > 1 ? ` (${format(Math.min(...taken))}–${format(Math.max(...taken))})` : '';
  return `${format(quantile(taken, 0.5))}${spread} ${unit}`.trim();
}

function ratios({ samples: { evenkeel, ...others } }: Row): string {
  return Object.entries(evenkeel ? others : {})
    .map(([name, taken]) => `${(quantile(evenkeel!, 0.5) / quantile(taken, 0.5)).toFixed(2)} × ${name}`)
    .join(', ');
}

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`,
);
const rows: Row[] = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(suites).filter((suite) => suites[suite])) {
  console.error(`Running ${name}`);
  const report = new Report(Number(values.rounds), peers);
  await ((await import(`./${name}.ts`)) as { default: Suite }).default(report);
  rows.push(...report.rows);

  const contenders = [...new Set(report.rows.flatMap(({ samples }) => Object.keys(samples)))];
  const compared = contenders.length > 1;
  const header = [name, ...contenders, ...(compared ? ['evenkeel is'] : [])];
  const lines = report.rows.map((row) => [
    row.work,
    ...contenders.map((contender) => cell(row, contender)),
    ...(compared ? [ratios(row)] : []),
  ]);
  console.log(
    ['', ...[header, header.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`)].join('\n'),
  );
}
if (values.chart) writeFileSync(values.chart, chartOf(rows));
