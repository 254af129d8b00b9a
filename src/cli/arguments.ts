import { Argument, InvalidArgumentError, Option } from 'commander';
import { type Duration, toMilliseconds } from '../model/resource/duration.ts';
import { NAMESPACE, OBJECT_NAME, type TextRule } from '../engine/option-rules.ts';
import { builtins } from './builtins.ts';

export function parserOf({ test, remedy }: TextRule): (text: string) => string {
  return (text) => {
    if (test(text)) return text;
    throw new InvalidArgumentError(remedy);
  };
}

export const parseNamespace = parserOf(NAMESPACE);
export const parseObjectName = parserOf(OBJECT_NAME);

export function controllersArgument(): Argument {
  return new Argument(
    '<controllers...>',
    `paths of modules that export controllers, or built-in names (${Object.keys(builtins).join(', ')})`,
  );
}

export function namespaceOption(description: string): Option {
  return new Option('-n, --namespace <names>', `${description}; repeat it, or use commas`).argParser(
    (text, earlier: string[] | undefined) => {
      const names = text.split(',').map((name) => parseNamespace(name.trim()));
      return [...new Set([...(earlier ?? []), ...names])];
    },
  );
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function durationOption(flags: string, description: string, fallback: Duration, leastMs = 0): Option {
  const parse = (text: string): number => {
    const milliseconds = /^\d+(\.\d+)?(ms|s|m|h|d)$/.test(text) ? toMilliseconds(text as Duration, flags) : -1;
    if (milliseconds >= leastMs) return milliseconds;
    throw new InvalidArgumentError(
      `Write a duration${leastMs ? ` of at least ${leastMs}ms` : ''}, such as 500ms, 15s or 5m.`,
    );
  };
  return new Option(flags, description).argParser(parse).default(toMilliseconds(fallback, flags), String(fallback));
}
