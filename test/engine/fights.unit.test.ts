import { expect, test } from 'vitest';
import { fightAfter } from '../../src/engine/worker/fights.ts';

const children = Array.from({ length: 100 }, (_, index) => `ConfigMap/a/${index}`);

/** The hold after 80 runs, each of which repairs the children that `undoneIn` names. The queue notes 16 causes at most. */
function holdAfter(undoneIn: (round: number) => string[]) {
  let contest: ReturnType<typeof fightAfter> = {};
  for (let round = 0; round < 80; round++) {
    const undone = undoneIn(round);
    const causes = undone.slice(0, 16).map((ref) => ({ type: 'child', ref, at: round }));
    const writes = undone.toSorted().map((ref) => ({ action: 'changed', ref, intent: 'same' }) as const);
    contest = fightAfter({ last: { fight: contest.fight }, causes } as any, writes, round);
  }
  return contest.hold?.refs;
}

test('a fight holds each child that is fought over, also those that were not noted as causes', () => {
  const some = children.slice(0, 40);
  expect(holdAfter((round) => [...some.slice(round % 40), ...some.slice(0, round % 40)])).toEqual(some.toSorted());
});

test('a fight over very many children holds their kind', () => {
  expect(holdAfter(() => children)).toEqual(['ConfigMap']);
});

test('a fight is counted when its children are undone by turns', () => {
  expect(holdAfter((round) => [children[(round + 1) % 2]!].concat(round === 79 ? children[1]! : []))).toBeDefined();
});

test('a child that is rewritten now and then hides no fight over another', () => {
  const [source, fought] = ['ConfigMap/a/source', 'Deployment.apps/a/fought'];
  let contest: ReturnType<typeof fightAfter> = {};
  for (let round = 0; round < 100; round++) {
    const [ref, intent] = round % 60 === 0 ? [source, `${round}`] : [fought, 'same'];
    const run: any = { last: { fight: contest.fight }, causes: [{ type: 'child', ref, at: round * 50 }] };
    contest = fightAfter(run, [{ action: 'changed', ref, intent }], round * 50);
  }
  expect(contest.hold?.refs).toEqual([fought]);
});
