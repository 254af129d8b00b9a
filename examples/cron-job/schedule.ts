import { type CronExpression, CronExpressionParser } from 'cron-parser';

const FIELDS = ['minute', 'hour', 'dayOfMonth', 'month', 'dayOfWeek'] as const;
type Fields = Partial<Record<(typeof FIELDS)[number], string>>;

const SHORTHANDS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
]);

export function textOf(fields: Fields): string {
  return FIELDS.map((name) => fields[name] ?? '*').join(' ');
}

export function fieldsOf(text: string): Fields {
  const parts = (SHORTHANDS.get(text) ?? text).trim().split(/\s+/);
  if (parts.length !== FIELDS.length) throw new Error(`the schedule "${text}" does not have five fields`);
  return Object.fromEntries(FIELDS.map((name, index) => [name, parts[index]]));
}

/** The latest scheduled time that has come, and the next one. `seed` makes an `H` in a field stand for one value. */
export function timesAround(fields: Fields, now: Date, seed = 'any'): { latest: Date; next: Date } {
  const from = (time: number): CronExpression =>
    CronExpressionParser.parse(textOf(fields), { currentDate: time, tz: 'UTC', hashSeed: seed });
  const next = from(now.getTime()).next().toDate();
  return { latest: from(next.getTime()).prev().toDate(), next };
}

export function isSchedule(text: string): boolean {
  try {
    return Boolean(timesAround(fieldsOf(text), new Date()));
  } catch {
    return false;
  }
}
