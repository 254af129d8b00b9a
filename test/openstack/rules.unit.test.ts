// The rules that are too slow, or too hard, to reach through a cluster.
import { done } from 'evenkeel';
import { expect, test } from 'vitest';
import { SPEC_HASH } from '../../src/controllers/openstack/client/manifests.ts';
import { planFor } from '../../src/controllers/openstack/client/pod-plan.ts';
import type { Condition } from '../../src/controllers/openstack/conditions.ts';
import { softwareFor, withoutShrinking } from '../../src/controllers/openstack/control-plane/broker-plan.ts';
import { fillRequired } from '../../src/controllers/openstack/control-plane/fill.ts';
import { unknownStatefulSetFields } from '../../src/controllers/openstack/control-plane/stateful-set-fields.ts';
import { reportFailure, runSteps } from '../../src/controllers/openstack/steps.ts';
import { combine, faulty, pending, ready } from '../../src/controllers/openstack/step-results.ts';
import { catalogueOf } from '../../src/controllers/openstack/version/releases.ts';
import { finalStage } from '../../src/controllers/openstack/version/stages.ts';

const LONG_AGO = '2020-01-01T00:00:00Z';
const board = (conditions: Condition[] = [], signal = new AbortController().signal) => ({
  status: { conditions },
  signal,
});

test('the fill rule adds empty values at every depth, but never over a value or a default', () => {
  const cache = { type: 'object', required: ['size'], properties: { size: { type: 'string' } } };
  const properties = {
    cache,
    on: { type: 'boolean' },
    count: { type: 'integer' },
    hosts: { type: 'array', items: cache },
    mode: { type: 'string', default: 'auto' },
  };
  const entry = { type: 'object', required: Object.keys(properties), properties };
  const value = { a: {}, constructor: { count: 3, hosts: [{}] } };
  fillRequired(value, { type: 'object', additionalProperties: entry });
  expect(value).toEqual({
    a: { cache: { size: '' }, on: false, count: 0, hosts: [] },
    constructor: { cache: { size: '' }, on: false, count: 3, hosts: [{ size: '' }] },
  });
});

test('a mistyped field of a container is found in a StatefulSet override', () => {
  const containers = [{ name: 'rabbitmq', env: [] }, { imgae: 'x' }];
  expect(unknownStatefulSetFields({ spec: { template: { spec: { containers } } } })).toEqual([
    '.spec.template.spec.containers[1].imgae',
  ]);
});

test('the soonest retry survives, in any order', () => {
  const results = [pending('a', 10), pending('b', 5), ready('c')];
  expect([results, results.toReversed()].map((each) => combine(each, '').retrySeconds)).toEqual([5, 5]);
});

test('Ready mirrors the worst condition, then the newest, then the earliest step', async () => {
  const mirrored = async (last = pending('last')) => {
    const ctx = board([
      { type: 'Old', ...pending('old'), lastTransitionTime: LONG_AGO },
      { type: 'Z', ...pending('tied'), lastTransitionTime: '2021-01-01T00:00:00Z' },
      { type: 'A', ...pending('last'), lastTransitionTime: '2021-01-01T00:00:00Z' },
    ]);
    await runSteps(ctx, [
      { condition: 'Old', run: () => pending('old') },
      { condition: 'Z', run: () => pending('tied') },
      { condition: 'A', run: () => last },
    ]);
    return ctx.status.conditions[0]?.message;
  };
  expect([await mirrored(), await mirrored(pending('changed')), await mirrored(faulty('broken'))]).toEqual([
    'tied',
    'changed',
    'broken',
  ]);
});

test('a step that is ready until a certain time has the object run again then', async () => {
  const steps = [{ run: () => ({ ...ready('for now'), lastsSeconds: 60 }) }];
  expect(await runSteps(board(), steps)).toEqual(done({ requeueAfter: 60_000 }));
  expect(await runSteps(board(), [...steps, { run: () => pending('a') }])).toMatchObject({ requeueAfterMs: 60_000 });
  expect(await runSteps(board(), [...steps, { run: () => pending('a', 5) }])).toMatchObject({ requeueAfterMs: 5000 });
});

test('a worker that is stopping leaves the conditions as they were', async () => {
  const ctx = board([{ type: 'Ready', status: 'True' }], AbortSignal.abort());
  await expect(runSteps(ctx, [{ condition: 'A', run: () => Promise.reject(new Error('aborted')) }])).rejects.toThrow();
  expect(ctx.status.conditions).toEqual([{ type: 'Ready', status: 'True' }]);
});

test('a failure before the first step leaves no condition true of a spec that was never applied', () => {
  const ctx = board([{ type: 'OpenStackClientReady', status: 'True' }]);
  reportFailure({ type: 'failed', message: 'Cannot get', error: new Error() } as any, ctx);
  expect(ctx.status.conditions).toMatchObject([
    { type: 'Ready', status: 'False', reason: 'Error' },
    { status: 'Unknown' },
  ]);
});

test('a pod that has been terminating for three minutes is deleted by force', () => {
  const pod: any = { metadata: { name: 'c', deletionTimestamp: LONG_AGO, annotations: { [SPEC_HASH]: 'h' } } };
  const after = (seconds: number) => planFor(pod, 'h', Date.parse(LONG_AGO) + seconds * 1000);
  expect([after(170).remove, after(170).result.retrySeconds, after(181).remove]).toEqual([undefined, 10, 'by force']);
});

test("taking over a release keeps its RabbitMQ version and other services' images", () => {
  const status = {
    containerImageVersionDefaults: { A: { rabbitmqImage: 'theirs', novaAPIImage: 'nova' } },
    availableServiceDefaults: { A: { rabbitmqVersion: '3.9' } },
  };
  expect(
    catalogueOf({ status } as any, { OPENSTACK_RELEASE_VERSION: 'A', OPENSTACK_CLUSTER_DOMAIN: '' }),
  ).toMatchObject(status);
});

test.for([
  ['quay.io/openstack-k8s-operators/rabbitmq:3.9', undefined, '3.9'],
  ['registry:4.1/rabbitmq:3.13.7-management@sha256:0a', undefined, '3.13'],
  ['rabbitmq:4.0.0', '3.9', '3.9'],
  ['openstack-rabbitmq-rhel9:18.0', undefined, ''],
  ['rabbitmq@sha256:0a', undefined, ''],
  [undefined, undefined, '4.2'],
])('a release with image %s and setting %s has RabbitMQ "%s"', ([image, stated, expected]) => {
  const settings: any = {
    OPENSTACK_RELEASE_VERSION: 'A',
    RELATED_IMAGE_RABBITMQ_IMAGE_URL_DEFAULT: image,
    OPENSTACK_RABBITMQ_VERSION: stated,
  };
  expect(catalogueOf({ metadata: {} } as any, settings).availableServiceDefaults?.A?.rabbitmqVersion).toBe(expected);
});

test.for([
  // The broker's version, the release's, whether an update is open, and then the image and version that result.
  ['3.9', '4.2', false, 'old', '3.9'],
  ['3.9', '4.2', true, 'new', '4.2'],
  ['3.9', '', true, 'old', '3.9'],
  ['4.2', '', true, 'old', '4.2'],
  ['4.2', '', false, 'old', '4.2'],
  ['4.2', '3.9', true, 'old', '4.2'],
  ['4.2', '4.10', true, 'new', '4.10'],
  ['4.2.1', '4.2', false, 'new', '4.2.1'],
  [undefined, '4.2', false, 'old', undefined],
] as const)('a broker at %s, offered "%s" (update: %s), gets the %s image at %s', (row) => {
  const [current, rabbitmqVersion, updating, containerImage, targetVersion] = row;
  const status = { containerImages: { rabbitmqImage: 'new' }, serviceDefaults: { rabbitmqVersion } };
  const version: any = { spec: { targetVersion: 'B' }, status: { ...status, deployedVersion: updating ? 'A' : 'B' } };
  const running: any = { spec: { containerImage: 'old' }, status: { currentVersion: current } };
  const software = softwareFor({} as any, version, running);
  expect(software).toMatchObject({ containerImage, targetVersion });
  expect('held' in software).toBe(containerImage === 'old');
});

test('a version that is stated for the image that a broker runs is reported if it differs, with the remedy', () => {
  const offered = (rabbitmqVersion: string, rabbitmqImage = 'same', deployedVersion = 'B') => {
    const status = { deployedVersion, containerImages: { rabbitmqImage }, serviceDefaults: { rabbitmqVersion } };
    const running: any = { spec: { containerImage: 'same', targetVersion: '4.2' } };
    return softwareFor({} as any, { spec: { targetVersion: 'B' }, status } as any, running);
  };
  const kept = { containerImage: 'same', targetVersion: '4.2' };
  const held = { ...kept, held: expect.stringContaining('delete its RabbitMq') };
  expect([offered('3.9'), offered('4.3'), offered('3.9', 'next', 'A')]).toEqual([held, held, held]);
  expect([offered('4.2'), offered(''), offered('', 'same', 'A')]).toEqual([kept, kept, kept]);
});

test('storage is compared by its size, whatever the unit', () => {
  const keeps = (has: unknown, storage: unknown) =>
    withoutShrinking({ persistence: { storage } } as any, { spec: { persistence: { storage: has } } } as any).kept;
  const shrinks = [keeps('1Ti', '900Gi'), keeps('1Gi', '1G'), keeps('2e9', '1500000k'), keeps(2048, '1Ki')];
  expect(shrinks.flat()).toHaveLength(4);
  for (const slip of ['500m', '1GB']) expect(keeps('50Gi', slip)).toEqual(['50Gi of storage']);
  expect([...keeps('1024Mi', '1Gi'), ...keeps('900Gi', '1Ti')]).toEqual([]);
});

test('an update is in error when the control plane is Ready on another image', () => {
  const status = {
    conditions: [{ type: 'Ready', status: 'True' }],
    deployedVersion: 'B',
    containerImages: { openstackClientImage: 'a' },
  };
  const plane: any = { metadata: {}, spec: { keystone: { enabled: true } }, status };
  expect(finalStage(plane, { openstackClientImage: 'b' }, 'B')).toMatchObject({ reason: 'Error' });
  expect(finalStage(plane, { openstackClientImage: 'a' }, 'C')).toMatchObject({ reason: 'Requested' });
});
