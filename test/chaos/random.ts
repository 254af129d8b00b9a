import { hash } from 'node:crypto';

/** A stream of choices that depends on its seed alone. */
export function randomFrom(seed: string) {
  let draws = 0;
  const next = () => hash('sha256', `${seed}/${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    chance: (probability: number) => next() < probability,
    between: (low: number, high: number) => low + Math.floor(next() * (high - low + 1)),
    pick: <T>(items: readonly T[]): T => items[Math.floor(next() * items.length)]!,
  };
}

export type Random = ReturnType<typeof randomFrom>;
