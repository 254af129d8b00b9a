// The commands that read a whole cluster, on a large one.
import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { commandPath } from '../src/testing/process.ts';
import { freePort, type Report } from './harness.ts';
import { coldRun, seconds, startEvenkeel, WidgetBench } from './widgets.ts';

const count = 20_000;
const CRDS = 300;

function crdOf(index: number): object {
  const fields = Object.fromEntries(Array.from({ length: 50 }, (_, field) => [`field${field}`, { type: 'string' }]));
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties: fields } } };
  const group = `group${index % 30}.example.com`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `things${index}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: `Thing${index}`, plural: `things${index}` },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

export default async function commands(report: Report): Promise<void> {
  await using bench = await WidgetBench.start({ count });
  const { cluster } = bench;
  const port = await freePort();
  const env = {
    KUBECONFIG: cluster.controlPlane.kubeconfig,
    EVENKEEL_TOKEN: 'token',
    EVENKEEL_URL: `http://127.0.0.1:${port}`,
  };
  const time = async (work: string, ...args: string[]): Promise<void> => {
    const run = async (): Promise<void> => {
      const child = spawn(process.execPath, [commandPath(), ...args], {
        env: { ...process.env, ...env },
        stdio: ['ignore', 'ignore', 'inherit'],
      });
      const [code] = await once(child, 'exit');
      if (code !== 0) throw new Error(`evenkeel ${args.join(' ')} ended with ${code}.`);
    };
    report.add(work, 's', await seconds(run));
  };
  await coldRun(bench, () => [bench.own(startEvenkeel(cluster, 'run', undefined, ['--port', `${port}`], env))]);
  await time('status, 20,000 objects', 'status');
  await time('why, 20,000 objects', 'why', 'widget/w7');
  await time('plan, 20,000 settled objects', 'plan', 'examples/widget.ts');
  await cluster.controlPlane.installCrds(Array.from({ length: CRDS }, (_, index) => crdOf(index)));
  await time(`types --cluster, ${CRDS} CRDs`, 'types', '--cluster');
}
