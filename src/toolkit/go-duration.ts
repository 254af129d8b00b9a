const NANOSECONDS = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
// Go counts nanoseconds in 64 bits, which is about 292 years.
const LONGEST = 2 ** 63;

/** The milliseconds in a duration as Kubernetes APIs write it (`1h30m`, `1.5s`), or `undefined` if Go would refuse it. */
export function parseGoDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0;
  let read = 0;
  let nanoseconds = 0;
  for (const [term, amount, unit] of unsigned.matchAll(TERM)) {
    read += term.length;
    nanoseconds += Math.round(Number(amount) * NANOSECONDS[unit as keyof typeof NANOSECONDS]);
  }
  if (read === 0 || read < unsigned.length || nanoseconds > LONGEST) return undefined;
  return (text.startsWith('-') ? 0 - nanoseconds : nanoseconds) / 1e6;
}

/** Milliseconds as Go prints a duration: `43800h0m0s`, `1m30s`, `250ms`. */
export function formatGoDuration(milliseconds: number): string {
  if (milliseconds < 0) return `-${formatGoDuration(-milliseconds)}`;
  const nanoseconds = Math.round((milliseconds % 60_000) * 1e6);
  const minutes = Math.floor(milliseconds / 60_000);
  const seconds = `${decimal(nanoseconds / 1e9)}s`;
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h${minutes % 60}m${seconds}`;
  if (minutes > 0) return `${minutes}m${seconds}`;
  if (nanoseconds === 0 || nanoseconds >= 1e9) return seconds;
  if (nanoseconds >= 1e6) return `${decimal(nanoseconds / 1e6)}ms`;
  return nanoseconds >= 1e3 ? `${decimal(nanoseconds / 1e3)}µs` : `${nanoseconds}ns`;
}

/** Never with an exponent, which Go does not read. */
function decimal(value: number): string {
  return value.toFixed(9).replace(/\.?0+$/, '');
}
