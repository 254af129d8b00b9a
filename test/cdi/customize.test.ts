import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { jsonPatch } from '../../src/controllers/cdi/customize/json-patch.ts';
import { mergePatch, strategicPatch } from '../../src/controllers/cdi/customize/merge.ts';
import { planOf } from '../../src/controllers/cdi/desired/plan.ts';
import { settings } from '../../src/controllers/cdi/settings.ts';
import { findTools } from '../../src/toolkit/programs/tools.ts';

const plan = (spec: object) =>
  planOf({
    cdi: { metadata: { name: 'cdi' }, spec } as any,
    settings: settings.parse({}),
    priorityClassName: undefined,
  });
const whole = ({ kind, manifest }) =>
  JSON.parse(JSON.stringify({ apiVersion: kind.apiVersion, kind: kind.kind, ...manifest }));
const { deployments, services, registrations } = plan({});
const [deployment, service, webhook] = [deployments[1]!, services[2]!, registrations[1]!].map(whole);
const inPod = (spec: object) => ({ spec: { template: { spec } } });
const inContainer = (fields: object) => inPod({ containers: [{ name: 'cdi-deployment', ...fields }] });

describe.concurrent('patches give what kubectl gives', () => {
  const env = [
    { name: 'NEW', value: '1' },
    { name: 'PULL_POLICY', value: 'Never' },
    { name: 'CLONER_IMAGE', $patch: 'delete' },
    { name: 'IMPORTER_IMAGE', value: 'mine' },
  ];
  const mount = { mountPath: '/var/run/certs/cdi-uploadserver-signer', readOnly: true };
  const volume = { name: 'uploadserver-ca-cert', $retainKeys: ['name', 'emptyDir'], emptyDir: {} };
  const ports = [{ containerPort: 8443, hostPort: 1 }, { containerPort: 80 }];

  test.for([
    ['strategic', 'a sidecar', deployment, inPod({ containers: [{ name: 'sidecar', image: 'proxy' }] })],
    ['strategic', 'lists by their keys', deployment, inContainer({ env, ports, volumeMounts: [mount], args: ['-x'] })],
    [
      'strategic',
      'a replaced list',
      deployment,
      inContainer({ env: [{ $patch: 'replace' }, env[0]], resources: null }),
    ],
    [
      'strategic',
      'retained keys',
      deployment,
      inPod({ volumes: [volume], securityContext: { $patch: 'replace', fsGroup: 1 } }),
    ],
    ['strategic', "a Service's ports", service, { spec: { ports: [{ port: 8443, name: 'm' }, { port: 1 }] } }],
    ['strategic', 'a webhook', webhook, { webhooks: [{ name: webhook.webhooks[0].name, timeoutSeconds: 5 }] }],
    ['merge', 'lists replaced', deployment, inPod({ containers: [{ name: 'only' }], affinity: null })],
  ] as const)('%s: %s', async ([type, _what, object, patch], { expect }) => {
    const { kubectl } = await findTools(['kubectl']);
    const args = [
      'patch',
      '--local',
      '--filename=-',
      '--output=json',
      `--type=${type}`,
      `--patch=${JSON.stringify(patch)}`,
    ];
    const running = promisify(execFile)(kubectl, args, { env: { KUBECONFIG: '/dev/null' } });
    running.child.stdin!.end(JSON.stringify(object));
    expect((type === 'merge' ? mergePatch : strategicPatch)(object, patch)).toEqual(JSON.parse((await running).stdout));
  });
});

test('a json patch creates missing parents, and removes what is not there', () => {
  const operations = [
    { op: 'add', path: '/a/b~1c/list/-', value: 1 },
    { op: 'remove', path: '/x/y' },
    { op: 'remove', path: '/gone' },
  ];
  expect(jsonPatch({ gone: false }, operations)).toEqual({ a: { 'b/c': { list: [1] } } });
});

const doubling = Array.from({ length: 40 }, (_, index) => ({ op: 'copy', from: '/spec', path: `/spec/copy${index}` }));

test.each([
  ['json', '{', 'not JSON'],
  ['json', '{}', 'a list of operations'],
  ['json', '[null]', 'operation 1'],
  ['json', '[{"op":"replace","path":"/spec/nothing","value":1}]', 'does not fit Deployment cdi-apiserver: operation 1'],
  ['json', '[{"op":"add","path":"/__proto__/polluted","value":1}]', 'operation 1'],
  ['json', '[{"op":"replace","path":"","value":null}]', 'changes the kind'],
  ['json', doubling, 'too large'],
  ['merge', '[]', 'is an object'],
  ['merge', '{"metadata":{"name":"other"}}', 'changes the kind, name'],
  ['merge', '{"spec":{"selector":{"matchLabels":{"a":"b"}}}}', 'selector'],
  ['strategic', inPod({ containers: [{ image: 'nameless' }] }), 'containers needs its name'],
  ['strategic', '{"spec":{"$patch":"drop"}}', 'delete or replace'],
  ['yaml', '{}', 'must be json, merge or strategic'],
])('a bad patch is named: %s %#', (type, body, problem) => {
  const patch = typeof body === 'string' ? body : JSON.stringify(body);
  const patches = [{ type, patch, resourceType: 'Deployment', resourceName: '*' }];
  expect(() => plan({ customizeComponents: { patches } })).toThrow(
    expect.objectContaining({
      reason: 'InvalidSpec',
      message: expect.stringMatching(new RegExp(`^spec\\.customizeComponents\\.patches\\[0\\]: .*${problem}`)),
    }),
  );
  expect({}).not.toHaveProperty('polluted');
});

test.each([
  [{ ca: { duration: '2d' } }, 'ca.duration'],
  [{ server: { duration: '-1h' } }, 'server.duration'],
  [{ server: { duration: '1s' } }, 'server.duration'],
  [{ client: { renewBefore: '0s' } }, 'client.renewBefore'],
  [{ client: { renewBefore: '24h' } }, 'client.renewBefore'],
  [{ ca: { duration: '1h', renewBefore: '2h' } }, 'ca.renewBefore'],
])('a bad duration is named: %j', (certConfig, field) => {
  expect(() => plan({ certConfig })).toThrow(`spec.certConfig.${field}: `);
});

test('DEPLOY_CLUSTER_RESOURCES=False leaves out the cluster roles, and keeps the registrations', () => {
  const cdi: any = { metadata: { name: 'cdi' }, spec: {} };
  const limited = planOf({
    cdi,
    settings: settings.parse({ DEPLOY_CLUSTER_RESOURCES: 'False' }),
    priorityClassName: undefined,
  });
  expect(new Set(limited.access.map(({ kind }) => kind.kind))).toEqual(
    new Set(['ServiceAccount', 'Role', 'RoleBinding']),
  );
  expect(limited.registrations).toEqual(registrations);
});
