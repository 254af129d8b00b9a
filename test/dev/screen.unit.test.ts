import { stripVTControlCharacters } from 'node:util';
import { expect, test, vi } from 'vitest';
import { showActivity, showProblem } from '../../src/cli/dev/screen.ts';

const text = 'x\rdone\b\x07\x9b\ny';
const entry = { level: 'error', time: 0, msg: text };
const record = { result: 'done', startedAt: 0, durationMs: 1, causes: [], writes: [], writeCount: 0 };
const run = (more: object) => showActivity({ type: 'run', kind: 'Role', key: 'a', record, ...more } as any);

test.for<[string, () => void]>([
  ['a log line', () => showActivity({ type: 'log', entry } as any)],
  ['a problem', () => showProblem(text)],
  ['a failure', () => run({ failure: entry })],
  ['a name', () => run({ key: text })],
  [
    "a child's name",
    () => run({ record: { ...record, writes: [{ action: 'created', ref: `Role/${text}` }], writeCount: 1 } }),
  ],
])('%s cannot steer the terminal', ([, show]) => {
  using log = vi.spyOn(console, 'log').mockReturnValue();
  show();
  const shown = stripVTControlCharacters(log.mock.calls.join());
  expect(shown).toContain('done');
  expect(shown.replaceAll('\n ', '')).not.toMatch(/\p{Cc}/u);
});
