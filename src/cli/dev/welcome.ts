import { setTimeout } from 'node:timers/promises';
import type { Demo, Hint } from '../../testing/demo/demo.ts';
import type { Stage } from '../../testing/demo/stage.ts';
import type { Crd } from '../../model/resource/crd.ts';
import { shellWord } from './kubectl-script.ts';
import { showFacts, showHints } from './screen.ts';

export interface Welcome {
  stage: Stage;
  /** How a shell calls the sandbox's kubectl. */
  kubectl: string;
  dashboard: string;
  /** Those of the user's own controllers. */
  crds: readonly object[];
  lastActivityAt(): number;
  signal: AbortSignal;
}

const POLL_MS = 200;
/** After this, the hints are worth more than the wait: they are how one finds out what is wrong. */
const PATIENCE_MS = 45_000;
/** So that the first burst of runs does not push the hints off the screen. */
const QUIET_MS = 300;
const MAX_NOISE_MS = 2000;

/** Waits for the samples, and says what to try. */
export async function welcome(options: Welcome): Promise<void> {
  const { stage, kubectl, dashboard, crds, signal } = options;
  let unready: Demo[] = stage.demos;
  async function waitFor(holds: () => boolean | Promise<boolean>, limitMs: number): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    do {
      await setTimeout(POLL_MS, undefined, { signal });
      if (await holds()) return true;
    } while (performance.now() < deadline);
    return false;
  }
  async function allReady(): Promise<boolean> {
    const ready = await Promise.all(unready.map((demo) => demo.isReady(stage.cluster)));
    unready = unready.filter((_demo, index) => !ready[index]);
    return unready.length === 0;
  }

  const ready = await waitFor(allReady, PATIENCE_MS);
  await waitFor(() => performance.now() - options.lastActivityAt() > QUIET_MS, MAX_NOISE_MS);
  const hints = [...stage.demos.flatMap((demo) => demo.hints), ...hintsFor(crds as Crd[])];
  showHints(`${ready ? 'Ready' : 'Some samples are still on their way'}. In another terminal, try:`, hints, kubectl);
  showFacts({
    Dashboard: dashboard,
    Cluster: `export KUBECONFIG=${shellWord(stage.cluster.controlPlane.kubeconfig)}`,
    Simulated: ['the kubelet (no container runs)', ...stage.demos.flatMap((demo) => demo.simulated ?? [])].join(', '),
    Stop: 'Ctrl-C, which discards the cluster',
  });
  if (!ready && (await waitFor(allReady, Infinity))) showHints('Ready.', [], kubectl);
}

function hintsFor(crds: readonly Crd[]): Hint[] {
  const names = crds.map(({ metadata }) => metadata.name).join(',');
  return [
    ...(names ? [{ purpose: 'Your objects', kubectl: `get ${shellWord(names)} --all-namespaces` }] : []),
    { purpose: 'What has happened', kubectl: 'get events --all-namespaces' },
  ];
}
