import { describe, test } from 'vitest';
import { rollBack } from '../../src/queue/releases.ts';
import { keysIn, useQueues } from '../support/queues.ts';

const open = useQueues();
const keys = keysIn('a', 20);

/** Starts a worker, and waits until it has run every key or has said that it will not. */
async function deploy(site, expect, version, outcome: 'runs' | 'waits', revision?: number) {
  const [runs, lines] = [site.started.length, site.logs.length];
  const order = revision && { deployment: 'uid', revision };
  const worker = site.work({ version, order });
  if (outcome === 'waits') await expect.poll(() => site.logs.slice(lines).join()).toContain('have taken over');
  else
    await expect
      .poll(() => site.started.slice(runs).filter((run) => run.version === version))
      .toHaveLength(keys.length);
  return { ...worker, order };
}

/** The versions that ran one object, in order. */
const versionsOf = ({ started }) =>
  started
    .filter(({ key }) => key === keys[0])
    .map(({ version }) => version)
    .filter((version, index, all) => version !== all[index - 1]);

describe.concurrent('G14', () => {
  test('old code runs nothing after new, whether it stays, restarts or outlives the new', async ({ expect }) => {
    await using site = open('forward');
    await site.edit(keys);
    const old = await deploy(site, expect, 'old', 'runs');
    const current = await deploy(site, expect, 'new', 'runs');
    for (let version = 2; version < 6; version++) {
      const before = site.started.length;
      await site.edit(keys, `${version}`);
      await expect.poll(() => site.started).toHaveLength(before + keys.length);
    }
    await Promise.all([old.stop(), current.stop()]);
    await site.edit(keys, '9');
    await deploy(site, expect, 'old', 'waits');
    await deploy(site, expect, 'new', 'runs');
    expect(versionsOf(site)).toEqual(['old', 'new']);
  });

  test('the order is put back after a wipe, by a worker that has been replaced too', async ({ expect }) => {
    await using site = open('wiped');
    await site.edit(keys);
    await deploy(site, expect, 'old', 'runs');
    const current = await deploy(site, expect, 'new', 'runs');
    await expect.poll(() => site.logs.join()).toContain('have taken over');
    await current.stop();
    await site.client.del(await site.client.keys('test:{wiped}:*'));
    await site.edit(keys);
    await expect.poll(() => site.queue.inspect.status()).toMatchObject({ releases: { current: { version: 'new' } } });
    await deploy(site, expect, 'new', 'runs');
    expect(versionsOf(site)).toEqual(['old', 'new']);
  });

  test('a command goes back, and the replaced code stays out', async ({ expect }) => {
    await using site = open('command');
    await site.edit(keys);
    expect(await rollBack(site.queue, undefined)).toBeUndefined();
    await deploy(site, expect, 'old', 'runs');
    await deploy(site, expect, 'new', 'runs');
    expect(await rollBack(site.queue, 'other')).toBeUndefined();
    expect(await rollBack(site.queue, undefined)).toEqual({ from: 'new', to: 'old' });
    await expect.poll(() => site.started).toHaveLength(3 * keys.length);
    await expect.poll(() => site.logs.join()).toContain('w1: Newer code');
    await deploy(site, expect, 'new', 'waits');
    expect(versionsOf(site)).toEqual(['old', 'new', 'old']);
  });

  test("a deployer's revision wins over arrival, and raising it is a rollback", async ({ expect }) => {
    await using site = open('revisions');
    await site.edit(keys);
    await deploy(site, expect, 'new', 'runs', 2);
    const old = await deploy(site, expect, 'old', 'waits', 1);
    old.order.revision = 3;
    await expect.poll(() => versionsOf(site)).toEqual(['new', 'old']);
  });
});
