import { isDeepStrictEqual } from 'node:util';

/**
 * Whether a function without arguments always gives the same value. Calling it twice catches a UUID or a counter. Two
 * calls could well agree on the date or on the toss of a coin, so the clock and `Math.random` are watched meanwhile.
 */
export function givesOneValue(produce: () => unknown): boolean {
  const { Date: RealDate } = globalThis;
  const { random } = Math;
  let varies = false;
  const noted = <Value>(value: Value): Value => {
    varies = true;
    return value;
  };
  Math.random = () => noted(random());
  globalThis.Date = new Proxy(RealDate, {
    apply: () => noted(RealDate()),
    construct: (_date, given) => (given.length > 0 ? Reflect.construct(RealDate, given) : noted(new RealDate())),
    get: (_date, key): unknown => (key === 'now' ? () => noted(RealDate.now()) : Reflect.get(RealDate, key)),
  });
  try {
    return isDeepStrictEqual(produce(), produce()) && !varies;
  } finally {
    Math.random = random;
    globalThis.Date = RealDate;
  }
}
