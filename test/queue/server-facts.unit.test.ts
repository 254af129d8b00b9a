import { expect, test } from 'vitest';
import { requireSuitable } from '../../src/queue/server-facts.ts';

const check = (version) => () => requireSuitable({ version, isCluster: false, evictionPolicy: 'noeviction' }, console);

test.for(['5.0.14', '6.0.20'])('Redis %s is refused', (version) =>
  expect(check(version)).toThrow(/too old.*6\.2 or later/),
);
test.for(['6.2.0', '7.2.4', '10.0.0'])('Redis %s is accepted', (version) => expect(check(version)).not.toThrow());
