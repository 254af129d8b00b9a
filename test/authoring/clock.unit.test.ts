import { ConfigMap } from 'evenkeel';
import { expect, test } from 'vitest';
import { TestClock } from '../../src/testing/clock.ts';

test('the clock waits for the watch event of a run that began and ended while it compared the watches', async () => {
  const seen = { version: '1' };
  let stored = '1';
  const kube = {
    async list() {
      const resourceVersion = stored;
      if (stored === '1') {
        stored = '2';
        clock.noteRun({ writeCount: 1 });
      } else seen.version = stored;
      return [{ metadata: { name: 'a', resourceVersion } }];
    },
  };
  const reflector = { kind: ConfigMap, basis: 'list', objects: new Map([['a', seen]]) };
  const engine = { problems: () => ({}), gateway: { reflectors: [reflector], handlers: [] } };
  const clock = new TestClock({ kube, queues: [], engines: [engine] } as any);
  await clock.advance(0);
  expect(seen.version).toBe('2');
});
