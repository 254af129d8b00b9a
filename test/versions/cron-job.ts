import { readFileSync } from 'node:fs';
import { Job, parseYaml, timestamp } from 'evenkeel';
import { assertRoundTrips, type TestCluster } from 'evenkeel/testing';
import { beforeAll, expect, test, vi } from 'vitest';
import { CronJob, CronJobV1, CronJobV2 } from '../../examples/cron-job/resource.ts';

const sampleText = (name: string) =>
  readFileSync(`${import.meta.dirname}/../../examples/cron-job/samples/${name}.yaml`, 'utf8');
const samples: any[] = (await Promise.all(['v1', 'v2'].map((name) => parseYaml(sampleText(name))))).flat();
// The Job controller leaves such a Job alone, so the test says when it ends.
const jobTemplate = { spec: { ...samples[0].spec.jobTemplate.spec, managedBy: 'example.com/test' } };

/** They move the clock, so they run before the others. */
export function cronJobScenarios(clusterOf: () => TestCluster) {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = clusterOf();
    const engine = await cluster.run({ webhooks: true });
    await vi.waitFor(() => cluster.list(CronJobV2), 30_000);
    return async () => {
      await Promise.all((await cluster.list(CronJob)).map((each) => cluster.delete(CronJob, each)));
      await engine.stop();
    };
  });

  test('its functions make the round trip', () => assertRoundTrips(CronJob, { samples, count: 30 }));

  test('the samples get their defaults and read in both versions, and bad ones are refused', async () => {
    const namespace = await cluster.namespace();
    for (const name of ['v1', 'v2']) {
      const applied = await cluster.controlPlane.kubectl(['apply', '-n', namespace, '-f', '-'], sampleText(name));
      expect(applied.stderr).toBe('');
    }
    const nightly = { name: 'nightly', namespace };
    await cluster.ready(CronJob, nightly);
    const defaults = { suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 };
    expect((await cluster.get(CronJobV1, nightly))!.spec).toMatchObject({ schedule: '30 2 * * *', ...defaults });
    await cluster.patch(CronJobV1, nightly, { spec: { schedule: '@daily' } });
    expect((await cluster.patch(CronJobV2, nightly, { spec: { suspend: true } })).spec.schedule).toMatchObject({
      minute: '0',
      hour: '0',
    });
    expect((await cluster.get(CronJobV1, nightly))!.spec.schedule).toBe('@daily');

    const create = (kind, name: string, schedule) =>
      cluster.create(kind, { metadata: { name, namespace }, spec: { schedule, jobTemplate } } as any);
    await expect(create(CronJobV1, 'a', '* * *')).rejects.toThrow('spec.schedule: is not a cron schedule');
    await expect(create(CronJobV2, 'a', { hour: '25' })).rejects.toThrow('spec.schedule: is not a cron schedule');
    await expect(create(CronJobV1, 'a'.repeat(53), '@daily')).rejects.toThrow('metadata.name: is longer than 52');
    await cluster.delete(CronJob, { name: 'every-minute', namespace });
  });

  test('Jobs follow the schedule, the policy, the deadline and the history limits', async () => {
    const namespace = await cluster.namespace();
    // Half an hour from now, and so never due by the real clock.
    const schedule = { minute: `${(cluster.now().getUTCMinutes() + 30) % 60}` };
    const specs = {
      allow: { successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 0 },
      forbid: { concurrencyPolicy: 'Forbid' },
      replace: { concurrencyPolicy: 'Replace' },
      late: { suspend: true, startingDeadlineSeconds: 60 },
    } as const;
    const named = (name: string) => ({ name, namespace });
    for (const [name, spec] of Object.entries(specs))
      await cluster.create(CronJob, { metadata: named(name), spec: { schedule, jobTemplate, ...spec } });
    const jobsOf = async (name: string) =>
      (await cluster.list(Job, { namespace, labels: { 'batch.example.com/cron-job': name } })).map(
        ({ metadata }) => metadata.name,
      );
    const end = (name: string, ...types: string[]) => {
      const conditions = types.map((type) => ({ type, status: 'True' }));
      const times = { startTime: timestamp(), completionTime: types.includes('Complete') ? timestamp() : undefined };
      return cluster.patchStatus(Job, named(name), { ...times, conditions });
    };

    await cluster.advance('3h');
    const [allowed, forbidden, replaced, late] = await Promise.all(Object.keys(specs).map(jobsOf));
    expect([allowed, forbidden, replaced, late].map((jobs) => jobs!.length)).toEqual([3, 1, 1, 0]);
    const timeOf = (job: string) => Number(job.split('-')[1]);
    expect([timeOf(forbidden![0]!), timeOf(replaced![0]!)]).toEqual([timeOf(allowed![0]!), timeOf(allowed![2]!)]);
    const { status } = await cluster.ready(CronJob, named('allow'));
    expect(status).toMatchObject({
      active: allowed!.map((name) => ({ name })),
      lastScheduleTime: timestamp(new Date(timeOf(allowed![2]!) * 1000)),
    });

    await end(allowed![0]!, 'SuccessCriteriaMet', 'Complete');
    await end(allowed![1]!, 'SuccessCriteriaMet', 'Complete');
    await end(allowed![2]!, 'FailureTarget', 'Failed');
    await expect.poll(() => jobsOf('allow')).toEqual([allowed![1]]);
    await cluster.assertQuiet(CronJob, named('allow'));

    await end(forbidden![0]!, 'SuccessCriteriaMet', 'Complete');
    await expect
      .poll(async () => (await jobsOf('forbid')).map(timeOf))
      .toEqual([allowed![0]!, allowed![2]!].map(timeOf));
    await cluster.patch(CronJob, named('late'), { spec: { suspend: false } });
    await cluster.ready(CronJob, named('late'), { reason: 'MissedDeadline' });
    await cluster.advance('1h');
    expect(await jobsOf('late')).toHaveLength(1);
  });
}
