import type { DestinationStream, Logger } from 'pino';
import { SetupError } from '../../model/resource/errors.ts';

export interface TextMask {
  /** True while there is nothing to hide. */
  readonly empty: boolean;
  text(text: string): string;
}

/** Pino sets these fields before each write if the destination asks for them, as `pino.multistream` does. */
interface Destination extends DestinationStream {
  [WANTS_METADATA]?: boolean | undefined;
  lastLevel?: unknown;
  lastTime?: unknown;
  lastLogger?: unknown;
  lastMsg?: unknown;
  lastObj?: unknown;
  flush?: ((done: () => void) => void) | undefined;
  flushSync?: (() => void) | undefined;
}

export const MASK = '***';
const WANTS_METADATA = Symbol.for('pino.metadata');
/** What can hold a value in a line of JSON: a Buffer, a typed array, a string or a number. */
const JSON_VALUE =
  /(\{"type":"Buffer","data":\[[\d,]*\]\}|\{"0":\d+(?:,"\d+":\d+)+\})|("[^"\\]*(?:\\.[^"\\]*)*")|-?\d[\d.e+-]*/g;

/**
 * A child of any Pino logger whose lines are masked on their way to the destination. By then formats, bindings,
 * serializers and mixins have done their work, so none of them can get round the mask. Its own children inherit it.
 */
export function maskedLogger(parent: Logger, bindings: object, mask: TextMask): Logger {
  const key = destinationKeyOf(parent);
  if (!key) throw new SetupError('The logger must be made by Pino, as Secret values cannot be masked in any other.');
  const target = Reflect.get(parent, key) as Destination;
  const destination: Destination = {
    [WANTS_METADATA]: target[WANTS_METADATA],
    flush: target.flush?.bind(target),
    flushSync: target.flushSync?.bind(target),
    write(line) {
      const masked = mask.empty ? line : maskedLine(line, bindings, mask);
      if (target[WANTS_METADATA]) {
        const { lastLevel, lastTime, lastLogger, lastMsg, lastObj } = destination;
        Object.assign(target, { lastLevel, lastTime, lastLogger, lastMsg, lastObj });
        if (masked !== line) {
          target.lastMsg = typeof lastMsg === 'string' ? mask.text(lastMsg) : undefined;
          target.lastObj = isJson(masked) ? JSON.parse(masked) : {};
        }
      }
      target.write(masked);
    },
  };
  return Object.assign(parent.child(bindings), { [key]: destination });
}

/** True for a Pino logger, and false for one that only has the same methods. */
export function isMaskable(logger: unknown): boolean {
  return typeof logger === 'object' && destinationKeyOf(logger) !== undefined;
}

/** Finds `pino.symbols.streamSym` by its name, since the caller's logger may come from another copy of Pino than ours. */
function destinationKeyOf(logger: object | null): symbol | undefined {
  if (!logger) return undefined;
  const own = Object.getOwnPropertySymbols(logger).find(({ description }) => description === 'pino.stream');
  return own ?? destinationKeyOf(Reflect.getPrototypeOf(logger));
}

/** A `streamWrite` hook may have turned the line into something else. */
function isJson(line: string): boolean {
  return line.startsWith('{"') && line.trimEnd().endsWith('}');
}

function maskedLine(line: string, bindings: object, mask: TextMask): string {
  if (!isJson(line)) return mask.text(line);
  // The level, the time and the engine's own bindings come first, and hold nothing that a handler wrote.
  const own = JSON.stringify(bindings).slice(1, -1);
  const start = line.includes(own) ? line.indexOf(own) + own.length : 0;
  const rest = line.slice(start).replaceAll(JSON_VALUE, (token, bytes?: string, quoted?: string) => {
    if (!quoted) return bytes || mask.text(token) === MASK ? `"${MASK}"` : token;
    const text = JSON.parse(quoted) as string;
    const masked = mask.text(text);
    return masked === text ? token : JSON.stringify(masked);
  });
  return line.slice(0, start) + rest;
}
