import { findCondition } from 'evenkeel';
import { RecordSet } from '../records/resource.ts';
import { DEFAULT_ANNOTATION, Designate, Zone } from '../resources.ts';
import type { ClusterObjects } from '../../../testing/objects.ts';
import type { Demo, DemoContext, Hint } from '../../../testing/demo/demo.ts';
import { readRealCloud } from './real-cloud.ts';
import { type Simulator, startSimulator } from './simulator.ts';

const EMAIL = 'hostmaster@example.com';

/** The settings under which the controllers may reach the simulator. */
export const simulatorSettings = { DESIGNATE_HOSTS: '127.0.0.1' };
export const SIMULATED_CLOUD = 'password';

const LIST_ZONES: Hint = { purpose: 'The DNS zones of the cloud, as Zones', kubectl: 'get zones' };

/** On a real cloud nothing is declared, so the demo only reads it, and has nothing there to clean up. */
export default async function designateDemo({ cloud, cleanup }: DemoContext): Promise<Demo> {
  if (cloud) {
    const { files, hosts } = await readRealCloud(cloud.file, cloud.name);
    return {
      settings: { DESIGNATE_HOSTS: hosts },
      samples: cloudSamples(files, cloud.name),
      isReady: (cluster) => allReady(cluster, Designate),
      hints: [LIST_ZONES, { purpose: 'How the sync is doing', kubectl: 'describe designate openstack' }],
    };
  }
  return simulatedDemo(cleanup.adopt(await startDemoCloud(), (started) => started.stop()));
}

export function simulatedDemo(simulator: Simulator): Demo {
  return {
    simulated: ['Designate and its Keystone'],
    settings: simulatorSettings,
    samples: [
      ...cloudSamples({ 'clouds.yaml': simulator.cloudsYaml }, SIMULATED_CLOUD),
      zoneSample(),
      recordSetSample(),
    ],
    isReady: async (cluster) =>
      (await allReady(cluster, Designate)) && (await allReady(cluster, Zone)) && allReady(cluster, RecordSet),
    hints: [
      LIST_ZONES,
      { purpose: 'A DNS record, declared here and kept so in the cloud', kubectl: 'get recordsets -o wide' },
      { purpose: 'Change a zone in the cloud', kubectl: `patch zone shop --type merge -p '{"spec":{"ttl":60}}'` },
    ],
  };
}

async function allReady(
  cluster: ClusterObjects,
  kind: typeof Designate | typeof Zone | typeof RecordSet,
): Promise<boolean> {
  const objects = await cluster.list(kind);
  return objects.length > 0 && objects.every((object) => findCondition(object, 'Ready')?.status === 'True');
}

/** A simulator whose cloud `SIMULATED_CLOUD` has a few zones to mirror. */
export async function startDemoCloud(): Promise<Simulator> {
  const simulator = await startSimulator();
  for (const zone of [
    { name: 'example.com.', ttl: 3600, description: 'The public site' },
    { name: 'staging.example.com.', ttl: 300 },
    { name: '2.0.192.in-addr.arpa.', ttl: 86_400, description: 'Reverse lookups' },
  ]) {
    simulator.zones.seed(simulator.projectId, { ...zone, email: EMAIL });
  }
  return simulator;
}

/** A Secret with these files, `clouds.yaml` among them, and a default Designate. Alone they only read the cloud. */
export function cloudSamples(files: Record<string, string>, cloudname: string, namespace = 'default'): object[] {
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'openstack', namespace }, stringData: files },
    {
      apiVersion: Designate.apiVersion,
      kind: Designate.kind,
      metadata: { name: 'openstack', namespace, annotations: { [DEFAULT_ANNOTATION]: 'true' } },
      spec: { credentials: 'openstack', cloudname },
    },
  ];
}

/** A declared Zone. It creates a zone, so it is for the simulator and not for somebody's real cloud. */
export function zoneSample(namespace = 'default'): object {
  return {
    apiVersion: Zone.apiVersion,
    kind: Zone.kind,
    metadata: { name: 'shop', namespace },
    spec: { domain: 'shop.example.', email: EMAIL, ttl: 600, description: 'Declared in Kubernetes' },
  };
}

/** An address in the zone of `zoneSample`. */
export function recordSetSample(namespace = 'default'): object {
  return {
    apiVersion: RecordSet.apiVersion,
    kind: RecordSet.kind,
    metadata: { name: 'www', namespace },
    spec: { zone: 'shop', name: 'www', type: 'A', records: ['192.0.2.10'] },
  };
}
