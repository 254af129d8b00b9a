import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineController, parseYaml } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { anyPort, clientOf } from '../client.ts';
import { Lamp } from '../lamp.ts';

const deployed = (file: string) => join(import.meta.dirname, '../../../deploy/monitoring', file);
const rules = ((await parseYaml(readFileSync(deployed('alerts.yaml'), 'utf8'))) as any)[0].groups[0].rules;
const panelQueries: string[] = JSON.parse(readFileSync(deployed('grafana.json'), 'utf8')).panels.flatMap(
  ({ targets }) => targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '5m')),
);

let cluster: TestCluster;
let metrics: string;

beforeAll(async () => {
  cluster = await startCluster({ controllers: defineController({ resource: Lamp, reconcile() {}, validate() {} }) });
  const engine = await cluster.run({ webhooks: true });
  await cluster.settled(
    Lamp,
    await cluster.create(Lamp, { metadata: { name: 'desk', namespace: 'default' }, spec: {} }),
  );
  metrics = await clientOf(await engine.serve(anyPort)).metrics();
});
afterAll(() => cluster.stop());

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
}

test('promtool accepts the metrics', () => promtool(['check', 'metrics'], metrics));

test('promtool accepts the rules, and each fires only when it should', () => {
  promtool(['check', 'rules', deployed('alerts.yaml')]);
  promtool(['test', 'rules', join(import.meta.dirname, 'alert-cases.yaml')]);
});

test("promtool accepts every query of Grafana's panels", () => {
  const file = join(cluster.controlPlane.directory, 'panels.json');
  const recorded = panelQueries.map((expr, index) => ({ record: `panel:${index}`, expr }));
  writeFileSync(file, JSON.stringify({ groups: [{ name: 'panels', rules: recorded }] }));
  promtool(['check', 'rules', file]);
});

test('every series that a rule or a panel names is served, and every alert is in the manual', () => {
  const queries = [...panelQueries, ...rules.map(({ expr }) => expr)].join(' ');
  const names = queries.match(/\b(evenkeel|controller_runtime|workqueue|rest_client|process)_\w+/g)!;
  expect(names.filter((name) => !new RegExp(`^${name}[{ ]`, 'm').test(metrics))).toEqual([]);
  const manual = readFileSync(join(import.meta.dirname, '../../../docs/monitoring.md'), 'utf8');
  for (const { alert } of rules) expect(manual).toContain(alert);
});
