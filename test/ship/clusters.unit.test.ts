import { networkInterfaces } from 'node:os';
import { expect, test } from 'vitest';
import widget from '../../examples/widget.ts';
import { createServer, listen } from '../../src/engine/http/server.ts';
import { engineObjects } from '../../src/engine/manifests/install.ts';
import { layoutOf } from '../../src/engine/manifests/layout.ts';

const objects: any[] = engineObjects(
  layoutOf({ controllers: [widget], modules: ['a.ts'], home: 'home', image: 'a', valkeyImage: 'b', workers: 2 }),
);
const find = (kind: string, part: string) =>
  objects.find((object) => object.kind === kind && object.metadata.name === `evenkeel-${part}`);
const podOf = (part: string) => find('Deployment', part).spec.template.spec;
const flagOf = (part: string, flag: string) =>
  podOf(part)
    .containers[0].args.find((arg) => arg.startsWith(`${flag}=`))
    ?.slice(flag.length + 1);

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some((each) => each!.address === '::1');

test.for(['gateway', 'worker'])('a %s can be probed over IPv4 and IPv6', async (part) => {
  await using server = await createServer(async (routes) => void routes.get('/', () => 'here'));
  const url = new URL(await listen(server, { host: flagOf(part, '--host'), port: 0 }, '--port'));
  expect(url.hostname).toBe('127.0.0.1');
  for (const host of hasIpv6 ? ['127.0.0.1', '[::1]'] : ['127.0.0.1']) {
    expect(await (await fetch(`http://${host}:${url.port}`)).text()).toBe('here');
  }
});

test("webhooks are on a port that GKE's control plane reaches, and an upgrade cuts off no pod on 9443", () => {
  expect(flagOf('gateway', '--webhook-port')).toBe('10250');
  expect(podOf('gateway').containers[0].ports).toContainEqual({ name: 'webhooks', containerPort: 10_250 });
  const open = find('NetworkPolicy', 'gateway').spec.ingress.find(({ from }) => !from);
  expect(open.ports.map(({ port }) => port)).toEqual([10_250, 9443]);
});

test('Valkey leaves a dead node after 30 seconds', () => {
  const brief = { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 30 };
  expect(podOf('valkey').tolerations).toEqual([
    { key: 'node.kubernetes.io/not-ready', ...brief },
    { key: 'node.kubernetes.io/unreachable', ...brief },
  ]);
});
