import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { until } from '../../src/testing/wait.ts';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import { startValkey } from '../../src/toolkit/programs/valkey.ts';

const PASSWORD = 'cluster';
const SLOTS = 16_384;

/** A real Valkey cluster on loopback: three shards, each with a replica. Its files go into `directory`. */
export async function startRedisCluster(directory: string) {
  const startNode = (busPort: number) =>
    startValkey({
      args: Object.entries({
        'cluster-enabled': 'yes',
        'cluster-port': busPort,
        'cluster-node-timeout': 2000,
        'cluster-replica-validity-factor': 0,
        'repl-diskless-sync-delay': 0,
        requirepass: PASSWORD,
        masterauth: PASSWORD,
        dir: mkdtempSync(join(directory, 'node-')),
      }).flatMap(([name, value]) => [`--${name}`, `${value}`]),
    }).then((server) => {
      const admin = new Redis({ port: server.port, host: '127.0.0.1', password: PASSWORD, maxRetriesPerRequest: null });
      return { server, busPort, admin: admin.on('error', () => undefined) as any };
    });
  const nodes = await Promise.all(Array.from({ length: 6 }, () => onFreePort(startNode)));
  const everyNode = (what: string, test: (node: (typeof nodes)[number]) => Promise<boolean>) =>
    until(
      async () => !(await Promise.all(nodes.map(test))).includes(false),
      () => `Not every node ${what}`,
    );
  const isWhole = async ({ admin }) =>
    /role:master|master_link_status:up/.test(await admin.info('replication')) &&
    (await admin.cluster('INFO')).includes('state:ok');

  for (const [index, { admin }] of nodes.entries()) {
    if (index < 3)
      await admin.call(
        'CLUSTER',
        'ADDSLOTSRANGE',
        Math.ceil((index * SLOTS) / 3),
        Math.ceil(((index + 1) * SLOTS) / 3) - 1,
      );
    for (const { server, busPort } of nodes.slice(0, index))
      await admin.cluster('MEET', '127.0.0.1', server.port, busPort);
  }
  await everyNode(
    'has met the others',
    async ({ admin }) => (await admin.cluster('NODES')).match(/ master|,master/g)?.length === 6,
  );
  for (const [index, { admin }] of nodes.slice(3).entries())
    await admin.cluster('REPLICATE', await nodes[index]!.admin.cluster('MYID'));
  await everyNode(
    'knows of the replicas',
    async (node) => (await node.admin.cluster('NODES')).match(/slave/g)?.length === 3 && isWhole(node),
  );

  async function primaries() {
    const roles = await Promise.all(nodes.map(({ admin }) => admin.role()));
    return nodes.filter((_, index) => roles[index][0] === 'master');
  }
  const urlOf = (some) => `redis://:${PASSWORD}@${some.map(({ server }) => `127.0.0.1:${server.port}`).join()}`;
  return {
    nodes,
    primaries,
    url: urlOf(nodes),
    urlOfOneNode: urlOf(nodes.slice(0, 1)),
    /** Kills the primary that holds this key, waits for its replica to take over, and brings it back as a replica. */
    async failOver(key: string) {
      const holds = ({ admin }) =>
        admin.exists(key).then(
          () => true,
          () => false,
        );
      // After a stall the nodes may have given each other up, and then none answers for a while.
      const primary = await until(
        async () => {
          const current = await primaries();
          return current[(await Promise.all(current.map(holds))).indexOf(true)];
        },
        () => `No primary holds ${key}`,
      );
      await primary.server.stop();
      const others = nodes.filter((node) => node !== primary);
      await until(
        async () => (await Promise.all(others.map(holds))).includes(true),
        () => 'No replica took over',
        { timeoutMs: 60_000 },
      );
      await primary.server.start();
      await everyNode('is back', async (node) => (await primaries()).length === 3 && isWhole(node));
    },
    async [Symbol.asyncDispose]() {
      for (const { admin } of nodes) admin.disconnect();
      await Promise.all(nodes.map(({ server }) => server.stop()));
    },
  };
}
