import { type DestinationStream, type Level, type Logger, pino } from 'pino';

export interface LogOptions {
  level?: Level | 'silent';
  /** Default: `pretty` in a terminal, else `json`. */
  format?: 'json' | 'pretty' | undefined;
  /** Default: standard output. */
  destination?: DestinationStream;
}

let standardOutput: DestinationStream | undefined;

export async function createLogger({ level = 'info', format, destination }: LogOptions = {}): Promise<Logger> {
  const readable = (format ?? (process.stdout.isTTY && !destination ? 'pretty' : 'json')) === 'pretty';
  const stream = readable
    ? (await import('pino-pretty')).default({
        sync: true,
        singleLine: true,
        translateTime: 'SYS:HH:MM:ss.l',
        destination,
      })
    : (destination ?? (standardOutput ??= batchedOutput()));
  return pino({ level, base: null, formatters: { level: (label) => ({ level: label }) } }, stream);
}

/** Standard output, written once per turn of the event loop and not once per line. */
function batchedOutput(): DestinationStream {
  const output = pino.destination({ sync: true });
  let lines = '';
  const flush = (): void => {
    if (lines) output.write(lines);
    lines = '';
  };
  process.on('exit', flush);
  return {
    write(line) {
      if (!lines) setImmediate(flush);
      lines += line;
    },
  };
}
