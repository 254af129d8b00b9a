import ms from 'ms';
import { SetupError } from './errors.ts';

/** Milliseconds, or a number with a unit: `250ms`, `15s`, `5m`, `1h`, `2d`. */
export type Duration = number | `${number}${'ms' | 's' | 'm' | 'h' | 'd'}`;

export function toMilliseconds(duration: Duration, what: string): number {
  const milliseconds = typeof duration === 'string' && /[a-z]$/.test(duration) ? ms(duration) : duration;
  if (typeof milliseconds !== 'number' || !Number.isFinite(milliseconds) || milliseconds < 0) {
    throw new SetupError(`${what}: "${duration}" is not a duration. Write it as 250ms, 15s, 5m or 1h.`);
  }
  return Math.ceil(milliseconds);
}
