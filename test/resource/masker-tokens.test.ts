import { expect, test } from 'vitest';
import { Masker } from '../../src/resource/masker.ts';

test.each([
  ['kubernetes.io/service-account-token', 'kubevirt ***'],
  ['Opaque', '*** ***'],
])('a Secret of type %s leaves "%s" of its namespace and token', (type, shown) => {
  const masker = new Masker();
  masker.addSecret({ type, data: { namespace: btoa('kubevirt'), token: btoa('hunter2') } });
  expect(masker.text('kubevirt hunter2')).toBe(shown);
});
