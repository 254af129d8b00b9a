import { defineController, Pod, select } from 'evenkeel';
import { expect, test } from 'vitest';
import { kindsModule } from '../../src/cli/typegen/kinds-module.ts';
import { matchesLabels, parseSelector, queryOf, requirementsOf } from '../../src/model/resource/selector.ts';

const expression = (operator: string, values?: unknown): any => ({
  matchExpressions: [{ key: 'a', operator, values }],
});

test.for([
  [{ a: 'x' }, 'a=x', [false, true, false]],
  [{ a: true }, 'a', [false, true, true]],
  [{ a: false }, '!a', [true, false, false]],
  [{ constructor: true }, 'constructor', [false, false, false]],
  [{ matchLabels: 'x' }, 'matchLabels=x', [false, false, false]],
  [{ matchLabels: { a: '' }, matchExpressions: undefined }, 'a=', [false, false, true]],
  [{ matchLabels: null, matchExpressions: null }, '', [true, true, true]],
  [expression('In', ['y', 'x']), 'a in (x,y)', [false, true, false]],
  [expression('NotIn', ['x']), 'a!=x', [true, false, true]],
  [expression('Exists', []), 'a', [false, true, true]],
])('%j is %j', ([labels, text, matches]) => {
  expect(queryOf(parseSelector({ labels })).labelSelector).toBe(text);
  expect([undefined, { a: 'x' }, { a: '' }].map((own) => matchesLabels(requirementsOf(labels), own))).toEqual(matches);
});

test("a field's value stays one value", () => {
  const { fieldSelector } = queryOf(parseSelector({ fields: { a: 'x,b=y', c: { not: ['1', '2'] } } }));
  expect(fieldSelector).toBe('a=x\\,b\\=y,c!=1,c!=2');
});

test.for([
  [{ matchLabels: { a: 'x' } }, 'no "matchLabels"'],
  [{ labels: 'a=x' }, 'must be an object'],
  [{ labels: { a: undefined } }, 'no text for the label "a"'],
  [{ labels: { a: 'x,b' } }, 'not a valid label'],
  [{ labels: expression('In', ['x),b in (y']) }, 'not a valid label'],
  [{ labels: expression('In', []) }, 'at least one value'],
  [{ labels: expression('Exists', ['x']) }, 'takes no values'],
  [{ labels: expression('Gt', ['1']) }, 'not an operator'],
  [{ fields: { 'a,b': 'x' } }, 'not a valid field'],
  [{ fields: { a: { is: 'x' } } }, 'no text for the field a'],
])('%j is refused', ([selector, message]) => {
  expect(() => select(Pod, selector as any)).toThrow(message as string);
});

test.for([
  [{ finalizeOnLeave: true }, 'finalizeOnLeave needs'],
  [{ admission: { operations: [] } }, 'at least one operation'],
  [{ admission: { operations: ['DELETE'] } }, 'validateDelete'],
  [{ admission: { namespaceLabels: expression('In') } }, 'admission.namespaceLabels'],
  [{ admission: { subresources: ['eviction'] } }, 'only validate'],
])('a controller with %j is refused', ([options, message]) => {
  expect(() => defineController({ resource: Pod, mutate() {}, ...(options as object) })).toThrow(message as string);
});

test('a CRD that cannot be typed need not stand in the way of the others', () => {
  const crdOf = (kind: string, schema?: object): any => ({
    file: kind,
    object: {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { kind, plural: `${kind}s` },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    },
  });
  const openAPIV3Schema = Array.from({ length: 300 }).reduce((items) => ({ type: 'array', items }), {});
  const leftOut: string[] = [];
  const module = kindsModule([crdOf('deep', { openAPIV3Schema }), crdOf('class')], ({ message }) =>
    leftOut.push(message),
  );
  expect(module.match(/export const \w+/g)).toEqual(['export const Class']);
  expect(leftOut).toEqual([expect.stringContaining('deep has a CRD that cannot be used')]);
});
