// What a user does with an install of `designate`, however it was installed. The objects are all in one namespace.
import assert from 'node:assert/strict';
import {
  cloudSamples,
  recordSetSample,
  SIMULATED_CLOUD,
  zoneSample,
} from '../../src/controllers/designate/demo/index.ts';
import { Designate, Zone } from '../../src/controllers/designate/resources.ts';
import { findCondition } from '../../src/model/resource/conditions.ts';
import type { Kind } from '../../src/model/resource/kind.ts';
import { cloud } from './cloud.ts';
import { apply, kube, kubectl, settled } from './cluster.ts';

export const namespace = 'e2e';

export const zoneOf = (name: string, spec = {}) => ({
  metadata: { name, namespace },
  spec: { domain: `${name}.example`, email: 'hostmaster@example.com', ...spec },
});

export const createNamespace = () => apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]);

/** Rejects unless the mutating webhook has added the domain's final dot. Nothing is stored. */
export async function admit(where = namespace) {
  const metadata = { name: 'admitted', namespace: where };
  const zone: any = await kube.with({ dryRun: true }).create(Zone, { ...zoneOf('admitted'), metadata });
  assert.equal(zone.spec.domain, 'admitted.example.');
}

/** `home` is the install's namespace. A Service leads to its pods a moment after they are ready, so this waits. */
export async function assertWebhooksAnswer(home: string) {
  await settled(home, () => admit().catch(String));
  await assert.rejects(kube.create(Zone, zoneOf('denied', { email: 'nobody' })), /denied the request.*spec\.email/s);
}

export function isReady(object: any) {
  const ready = findCondition(object, 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === object.metadata.generation;
}

/** Describes an object of this kind that is not Ready, if there is one. */
export async function notReady(kind: Kind) {
  const object: any = (await kube.list(kind, { namespace })).find((each) => !isReady(each));
  return object && `${kind.kind} ${object.metadata.name} has the status ${JSON.stringify(object.status)}`;
}

/** Creates the Designate and a Zone, and waits until the cloud has the zone. */
export async function syncZone(home: string) {
  const files = { 'clouds.yaml': await cloud.cloudsYaml() };
  await apply([...cloudSamples(files, SIMULATED_CLOUD, namespace), zoneSample(namespace)]);
  await settled(home, async () => (await notReady(Designate)) ?? notReady(Zone));
  assert.equal((await cloud.zones())['shop.example.'], 600);
}

export async function syncRecordSet(home: string) {
  await apply([recordSetSample(namespace)]);
  await settled(home, async () => !(await cloud.records('shop.example.')).includes('192.0.2.10') && 'No record');
  await kubectl('wait', 'recordset/www', '--for=condition=Ready', '--timeout=3m', `--namespace=${namespace}`);
}

/** Deletes the declared objects while the controllers run, which must delete their zones, and then the namespace. */
export async function deleteObjects(home: string) {
  const collection = `/apis/${Zone.apiVersion}/namespaces/${namespace}/zones`;
  await kubectl('delete', `--raw=${collection}?labelSelector=!dns.openstack.org/mirrored`);
  await settled(home, async () => Object.keys(await cloud.zones()).join(' '));
  await kubectl('delete', 'namespace', namespace, '--timeout=10m');
}
