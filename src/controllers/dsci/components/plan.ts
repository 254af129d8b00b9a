import type { DsciContext } from '../relations.ts';
import type { Intent } from '../intent.ts';
import type { Rendered } from '../sources/rendered.ts';
import type { Part, Tree } from '../sources/tree.ts';
import { keepCredentialsInSecrets, sessionSecret } from '../monitoring/credentials.ts';
import { readConsoleHost } from '../monitoring/inputs.ts';
import type { Platform } from '../settings.ts';
import { place } from './place.ts';

const STACK = ['alertmanager', 'prometheus', 'blackbox-exporter'] as const;
const MONITORING = [...STACK, 'segment-io'] as const;

type ComponentName = 'osd' | (typeof MONITORING)[number];

/**
 * The objects that each component should have, placeholders still unfilled. An empty list removes a component. A
 * component that is left out is not touched, so that a cluster keeps its alerts while its platform is not recognised.
 */
export type Plan = Partial<Record<ComponentName, Rendered[]>>;

export async function planComponents(platform: Platform, intent: Intent, tree: Tree, ctx: DsciContext): Promise<Plan> {
  const { appNamespace, monitoringNamespace } = intent;
  const plan: Plan = {};
  async function add(component: ComponentName, part: Part, namespace: string, ...generated: Rendered[]): Promise<void> {
    plan[component] = place([...generated, ...(await tree(part))], component, namespace);
  }

  if (platform === 'ManagedRHOAI') await add('osd', 'adminAccess', appNamespace);
  if (!monitoringNamespace) {
    for (const component of MONITORING) plan[component] = [];
  } else if (platform === 'ManagedRHOAI') {
    await add('alertmanager', 'alertmanager', monitoringNamespace, sessionSecret('alertmanager-proxy'));
    await add('prometheus', 'prometheus', monitoringNamespace, sessionSecret('prometheus-proxy'));
    await add('blackbox-exporter', probesFor(await readConsoleHost(ctx)), monitoringNamespace);
  }
  if (monitoringNamespace && (platform === 'ManagedRHOAI' || platform === 'SelfManagedRHOAI')) {
    await add('segment-io', 'telemetry', appNamespace);
  }
  mergeRepeats(plan);
  keepCredentialsInSecrets(STACK.flatMap((component) => plan[component] ?? []));
  return plan;
}

/** Red Hat's own clusters have certificates that the probes cannot verify. */
function probesFor(consoleHost: string | undefined): Part {
  return !consoleHost || consoleHost.includes('redhat.com') ? 'internalProbes' : 'externalProbes';
}

/**
 * An object that is in several components is written once: with the first component, with the content from the last,
 * and with the labels of all.
 */
function mergeRepeats(plan: Plan): void {
  const firsts = new Map<string, Rendered>();
  const isFirst = (object: Rendered): boolean => {
    const { apiVersion, kind, metadata } = object;
    const key = [apiVersion, kind, metadata.namespace, metadata.name].join();
    const first = firsts.get(key);
    if (!first) firsts.set(key, object);
    else
      Object.assign(first, object, {
        metadata: { ...metadata, labels: { ...first.metadata.labels, ...metadata.labels } },
      });
    return !first;
  };
  for (const [component, objects] of Object.entries(plan)) plan[component as ComponentName] = objects.filter(isFirst);
}
