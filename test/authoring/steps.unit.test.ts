import { ApiError, createSteps, ReconcileError, StepError } from 'evenkeel';
import { expect, test } from 'vitest';

const failing = (error: unknown) => () => Promise.reject(error);
const badTtl = new ReconcileError({ reason: 'BadTtl', message: 'too short', permanent: true, field: 'spec.ttl' });
const conflict = new ApiError({ status: 409, reason: 'Conflict', message: 'it has changed' });

test('a step gives its value, and its failure keeps the details under the name of the step', async () => {
  const { step, failures } = createSteps();
  expect(await step('Counting', () => 3)).toBe(3);
  const error = await step('Checking', failing(badTtl)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StepError);
  expect(error).toMatchObject({ reason: 'BadTtl', message: 'Checking: too short', permanent: true, field: 'spec.ttl' });
  expect(error.cause).toBe(badTtl);
  await expect(step(() => JSON.parse('{'))).rejects.toMatchObject({ reason: 'ReconcileFailed', permanent: false });
  expect(failures).toEqual([]);
});

test('a step lets a conflict reach the engine unchanged', async () => {
  await expect(createSteps().step('Writing', failing(conflict))).rejects.toBe(conflict);
});

test('attempts go on after a failure, and give the same error in any order', async () => {
  const down = new ApiError({ status: 500, reason: 'Down', message: 'it is down' });
  for (const order of [
    [badTtl, down, badTtl],
    [down, badTtl, badTtl],
  ]) {
    const { attempt, failures, throwFailures, throwConflict } = createSteps();
    expect(await attempt(() => 'fine')).toBe('fine');
    expect(throwFailures).not.toThrow();
    for (const error of order) expect(await attempt(failing(error))).toBeUndefined();
    expect(failures.map(({ cause }) => cause)).toEqual(order);
    expect(throwConflict).not.toThrow();
    expect(throwFailures).toThrow(
      expect.objectContaining({ reason: 'Down', message: 'it is down; too short', permanent: false }),
    );
  }
});

test('a conflict in an attempt is no failure, and reaches the engine unchanged after the other attempts', async () => {
  const { attempt, failures, throwFailures, throwConflict } = createSteps({ reason: 'ApplyFailed' });
  for (const error of [badTtl, conflict]) expect(await attempt('Writing', failing(error))).toBeUndefined();
  expect(failures.map(({ cause }) => cause)).toEqual([badTtl]);
  for (const end of [throwFailures, throwConflict]) await expect(Promise.try(end)).rejects.toBe(conflict);
});

test.for([
  [{}, { reason: 'BadTtl', permanent: true }],
  [
    { reason: 'ApplyFailed', permanent: false },
    { reason: 'ApplyFailed', permanent: false },
  ],
])('with the options %o, a permanent failure is reported as %o', async ([options, reported]) => {
  const { step, attempt, throwFailures } = createSteps(options);
  await expect(step(failing(badTtl))).rejects.toMatchObject(reported!);
  await attempt(failing(badTtl));
  expect(throwFailures).toThrow(expect.objectContaining(reported));
});
