import { type DestinationStream, type Level, type Logger, pino } from 'pino';
import { parseJson } from '../model/resource/json.ts';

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
  const stream = readable ? await prettyOutput(destination) : (destination ?? (standardOutput ??= batchedOutput()));
  return pino({ level, base: null, formatters: { level: (label) => ({ level: label }) } }, stream);
}

async function prettyOutput(destination: DestinationStream | undefined): Promise<DestinationStream> {
  const { default: pretty } = await import('pino-pretty');
  const output = pretty({ sync: true, singleLine: true, translateTime: 'SYS:HH:MM:ss.l', destination });
  // pino-pretty parses each line again, which would round a large integer, so it gets those as text.
  const asText = (_key: string, value: unknown): unknown => (typeof value === 'bigint' ? `${value}` : value);
  return { write: (line) => void output.write(`${JSON.stringify(parseJson(line), asText)}\n`) };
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
