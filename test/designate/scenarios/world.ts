import { AsyncLocalStorage } from 'node:async_hooks';
import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { startCluster } from 'evenkeel/testing';
import controllers, { Designate } from '../../../src/controllers/designate/index.ts';
import { startCloud, unique } from '../cloud.ts';
import { startProxy } from '../proxy.ts';
import { siteOf, type SiteParts } from './site.ts';

type Beside = Partial<SiteParts>;

export type World = Awaited<ReturnType<typeof startWorld>>;

/** A cluster and a cloud, with a gateway and three workers as separate processes. */
export async function startWorld() {
  const [cluster, cloud] = await Promise.all([startCluster({ controllers }), startCloud()]);
  const caPath = `${cluster.controlPlane.directory}/cloud-ca.pem`;
  await writeFile(caPath, cloud.ca);

  const redisTraffic: string[] = [];
  const monitor = connect(cluster.valkey.port, '127.0.0.1').setEncoding('utf8');
  monitor.write(`AUTH ${new URL(cluster.valkey.url).password}\r\nMONITOR\r\n`);
  await new Promise((resolve, reject) =>
    monitor
      .once('data', resolve)
      .on('error', reject)
      .on('data', (text: string) => redisTraffic.push(text)),
  );

  const processes: ReturnType<typeof cluster.spawn>[] = [];
  const workers: typeof processes = [];
  function spawn(role: 'gateway' | 'worker', DESIGNATE_HOSTS = '127.0.0.1') {
    const child = cluster.spawn(role, ['designate', '--log-level', 'debug'], { DESIGNATE_HOSTS });
    processes.push(child);
    if (role === 'worker') workers.push(child);
    return child.ready();
  }
  const spawnAll = () => Promise.all([spawn('gateway'), spawn('worker'), spawn('worker'), spawn('worker')]);
  const kill = (some: typeof processes) => Promise.all(some.map((child) => child.stop('SIGKILL')));
  await spawnAll();

  const proxies: SiteParts['proxy'][] = [];
  const shown: unknown[] = [];
  const namespacesOfTest = new AsyncLocalStorage<string[]>();
  /** With `beside`, another namespace on the same project, and at the same endpoint if it has a proxy. */
  async function site(beside?: Beside) {
    const project = beside?.project ?? (await cloud.newProject());
    const proxy = beside?.proxy ?? (await startProxy(project.endpoint));
    proxies.push(proxy);
    const namespace = await cluster.namespace();
    namespacesOfTest.getStore()?.push(namespace);
    return siteOf(cluster, { namespace, project, proxy }, shown);
  }

  return {
    cluster,
    cloud,
    caPath,
    site,
    /** Runs a scenario, and then deletes its Designates, whose polls would slow the later scenarios. */
    async scenario(run: () => Promise<void>) {
      const namespaces: string[] = [];
      await namespacesOfTest.run(namespaces, run);
      for (const namespace of namespaces) {
        for (const designate of await cluster.list(Designate, { namespace }))
          await cluster.delete(Designate, designate);
      }
    },
    /** A site whose Designate `main` has had its first poll. */
    async connectedSite(beside?: Beside) {
      const connected = await site(beside);
      await connected.setCloud(connected.entry);
      await connected.addDesignate();
      await connected.untilDesignate('Synced');
      return connected;
    },
    /** Every password in the tests ends like this one, so that one search finds any of them. */
    secret: (label: string) => `${label}-${unique()}-password`,
    startWorker: (hosts?: string) => spawn('worker', hosts),
    killWorkers: () => kill(workers),
    /** Does the work while no controller runs, and then starts new ones on an empty Redis. */
    async inNewInstall<T>(work: () => Promise<T>) {
      await kill(processes);
      const result = await work();
      await cluster.redis.client.flushall();
      await spawnAll();
      return result;
    },
    recorded: () => ({
      redis: redisTraffic.join(''),
      logs: processes.map(({ output }) => output).join(''),
      statuses: JSON.stringify(shown),
      tokens: proxies.flatMap(({ seen }) => seen.map(({ token }) => token)),
    }),
    async stop() {
      monitor.destroy();
      for (const proxy of proxies) proxy.stop();
      await Promise.all([cluster.stop(), cloud.stop()]);
    },
  };
}
