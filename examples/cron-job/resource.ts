import { defineResource, schemas, withOlderVersions } from 'evenkeel';
import { z } from 'zod';
import { fieldsOf, isSchedule, textOf } from './schedule.ts';

const shared = {
  jobTemplate: schemas.JobTemplateSpec.describe('The Job to start at each scheduled time.'),
  concurrencyPolicy: z
    .enum(['Allow', 'Forbid', 'Replace'])
    .default('Allow')
    .describe('When a Job still runs: start the next one too, wait, or delete it.'),
  startingDeadlineSeconds: z.int().min(0).optional().describe('A Job that would start later than this is skipped.'),
  suspend: z.boolean().default(false).describe('Start no more Jobs. Those that run go on.'),
  successfulJobsHistoryLimit: z.int().min(0).default(3),
  failedJobsHistoryLimit: z.int().min(0).default(1),
};
const status = z.object({ active: z.array(schemas.ObjectReference), lastScheduleTime: z.iso.datetime() });
const NOT_CRON = 'is not a cron schedule';

export const CronJobV1 = defineResource({
  apiVersion: 'batch.example.com/v1',
  kind: 'CronJob',
  spec: z.object({ schedule: z.string().refine(isSchedule, NOT_CRON).describe('In cron format, and UTC.'), ...shared }),
  status,
});

const field = z.string().regex(/^\S+$/).default('*');
const schedule = z.object({ minute: field, hour: field, dayOfMonth: field, month: field, dayOfWeek: field });

export const CronJobV2 = defineResource({
  apiVersion: 'batch.example.com/v2',
  kind: 'CronJob',
  spec: z.object({ schedule: schedule.refine((fields) => isSchedule(textOf(fields)), NOT_CRON), ...shared }),
  status,
});

export const CronJob = withOlderVersions(CronJobV2, {
  older: [
    {
      resource: CronJobV1,
      toCurrent: (spec) => ({ ...spec, schedule: fieldsOf(spec.schedule) }),
      fromCurrent: (spec) => ({ ...spec, schedule: textOf(spec.schedule) }),
    },
  ],
});
