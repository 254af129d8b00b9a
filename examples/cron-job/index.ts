import { defineController, done, findCondition, Job, type ObjectOf, oldestFirst, timestamp, waiting } from 'evenkeel';
import { CronJob } from './resource.ts';
import { timesAround } from './schedule.ts';

const OWNER = 'batch.example.com/cron-job';
const SCHEDULED_AT = 'batch.example.com/scheduled-at';
/** A Job's name has 63 characters at most, and the time takes 11. */
const MAX_NAME_LENGTH = 52;

const endOf = (job: ObjectOf<typeof Job>): string | undefined =>
  (['Complete', 'Failed'] as const).find((type) => findCondition(job, type)?.status === 'True');

export default defineController({
  resource: CronJob,
  owns: [Job],
  validate({ metadata }, ctx) {
    if (metadata.name.length > MAX_NAME_LENGTH)
      ctx.deny('metadata.name', `is longer than ${MAX_NAME_LENGTH} characters`);
  },
  async reconcile({ metadata, spec }, ctx) {
    const jobs = oldestFirst(await ctx.list(Job, { labels: { [OWNER]: metadata.name } })).filter(ctx.owns);
    const report = (active: typeof jobs): void => {
      const times = [...jobs, ...active].flatMap((job) => job.metadata.annotations?.[SCHEDULED_AT] ?? []);
      ctx.status.lastScheduleTime = times
        .concat(ctx.status.lastScheduleTime ?? [])
        .toSorted()
        .at(-1);
      ctx.status.active = active.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
        apiVersion,
        kind,
        name,
        uid,
      }));
    };
    const active = jobs.filter((job) => !endOf(job));
    report(active);

    const beyond = (end: string, limit: number): typeof jobs =>
      jobs
        .filter((job) => endOf(job) === end)
        .toReversed()
        .slice(limit);
    const old = [
      ...beyond('Complete', spec.successfulJobsHistoryLimit),
      ...beyond('Failed', spec.failedJobsHistoryLimit),
    ];
    // Once a Job is gone, only the status says that its time has had one.
    if (old.length > 0) await ctx.saveStatus();
    for (const job of old) await ctx.delete(Job, job);
    if (spec.suspend) return done({ reason: 'Suspended' });

    // Of all the times that were missed, only the latest gets a Job.
    const { latest, next: requeueAt } = timesAround(spec.schedule, ctx.now(), metadata.uid);
    if (latest <= new Date(ctx.status.lastScheduleTime ?? metadata.creationTimestamp)) return done({ requeueAt });
    const lateSeconds = Math.floor((ctx.now().getTime() - latest.getTime()) / 1000);
    if (lateSeconds > (spec.startingDeadlineSeconds ?? Infinity)) return done({ reason: 'MissedDeadline', requeueAt });
    if (spec.concurrencyPolicy === 'Forbid' && active.length > 0) return waiting({ reason: 'JobIsRunning', requeueAt });
    if (spec.concurrencyPolicy === 'Replace') for (const job of active.splice(0)) await ctx.delete(Job, job);

    const template = spec.jobTemplate;
    const job = await ctx.create(Job, {
      metadata: {
        // The name comes from the time, so a run that is repeated starts no second Job.
        name: `${metadata.name}-${latest.getTime() / 1000}`,
        labels: { ...template.metadata?.labels, [OWNER]: metadata.name },
        annotations: { ...template.metadata?.annotations, [SCHEDULED_AT]: timestamp(latest) },
      },
      spec: template.spec,
    });
    report([...active, job]);
    return done({ requeueAt });
  },
});
