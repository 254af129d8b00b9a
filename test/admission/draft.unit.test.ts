import * as fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { expect, test } from 'vitest';
import { patchTo } from '../../src/engine/admission/draft.ts';
import { lazyCopyOf } from '../../src/model/resource/lazy-copy.ts';

const wire = (value: unknown) => JSON.parse(JSON.stringify(value));
// The library that applies the patch here refuses these keys. The API server's does not, as the hooks' tests show.
const json = fc
  .jsonValue({ maxDepth: 3 })
  .map(wire)
  .filter((value) => !/__proto__|constructor/.test(JSON.stringify(value)));

const edits: Record<string, (object: any, value: unknown) => unknown> = {
  read: (object) => object.spec,
  replace: (object, value) => (object.spec = value),
  remove: (object) => delete object.spec,
  unset: (object) => (object.data = undefined),
  move: (object) => (object.moved = object.data),
  nest: (object, value) => object.data && (object.data['a/~b'] = value),
  insert: (object, value) => object.data?.list.unshift(value),
  label: (object, value) => (object.metadata.labels = value),
};

test('whatever a hook does, the patch turns the untouched original into the result', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(edits)), json), { maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(json, fc.array(json), steps, async (spec, list, steps) => {
      const text = JSON.stringify({ metadata: { name: 'a' }, spec, data: { list } });
      const [original, expected] = [JSON.parse(text), JSON.parse(text)];
      const draft = lazyCopyOf(original);
      for (const [edit, value] of steps) for (const object of [draft, expected]) edits[edit]!(object, wire(value));
      const patch = wire(patchTo(draft, original));
      expect(JSON.stringify(original)).toBe(text);
      expect(jsonPatch.applyPatch(original, patch, true).newDocument).toEqual(wire(expected));
    }),
    { seed: 1, numRuns: 300 },
  );
});
