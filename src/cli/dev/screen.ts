import { stripVTControlCharacters, styleText } from 'node:util';
import { toJson } from '../../model/resource/json.ts';
import type { Hint } from '../../testing/demo/demo.ts';
import type { RunRecord, RunResult } from '../../queue/records.ts';
import { inert } from '../inert.ts';
import type { Activity, LogEntry } from './messages.ts';

type Style = Parameters<typeof styleText>[0];

const RESULT_STYLES: Partial<Record<RunResult, Style>> = {
  done: 'green',
  waiting: 'yellow',
  failed: 'red',
  stalled: 'red',
};
const LEVEL_STYLES: Record<string, Style> = { warn: 'yellow', error: 'red', fatal: 'red' };
const WRITE_MARKS = { created: '+', changed: '~', deleted: '-' };
const WRITES_WIDTH = 44;
const INDENT = ' '.repeat('00:00:00  '.length);

export function showActivity(activity: Activity): void {
  console.log(activity.type === 'run' ? runLine(activity) : logLine(activity.entry));
}

export function showNotice(text: string): void {
  console.log(`${clock(Date.now())}  ${styleText('cyan', text)}`);
}

export function showProblem(text: string): void {
  console.log(`${clock(Date.now())}  ${styleText('red', indented(text))}`);
}

export function showHints(heading: string, hints: readonly Hint[], kubectl: string): void {
  const lines = hints.flatMap((hint) => [
    styleText('dim', `  # ${hint.purpose.replace(/^./, (first) => first.toUpperCase())}`),
    `  ${kubectl} ${hint.kubectl}`,
  ]);
  console.log(['', styleText('bold', heading), ...lines].join('\n'));
}

export function showFacts(facts: Record<string, string>): void {
  console.log(['', ...Object.entries(facts).map(([name, text]) => `  ${name.padEnd(11)}${text}`), ''].join('\n'));
}

/** `09:15:02  done     Widget default/hello   12 ms  edit → +ConfigMap/hello, status` */
function runLine({ kind, key, record, failure }: Activity & { type: 'run' }): string {
  const { result, reason, startedAt, durationMs, causes } = record;
  const why = [...new Set(causes.map(({ type }) => type))].join('+');
  const line = [
    clock(startedAt + durationMs),
    styleText(RESULT_STYLES[result] ?? 'dim', result.padEnd(8)),
    indented(`${kind} ${key}`).padEnd(42),
    `${durationMs} ms`.padStart(8),
    `${styleText('dim', `${why} →`)} ${writesOf(record)}${reason && result !== 'done' ? ` (${reason})` : ''}`,
  ].join('  ');
  return failure ? `${line}\n${INDENT}${styleText('red', indented(textOf(failure)))}` : line;
}

function writesOf({ writes, writeCount }: RunRecord): string {
  if (writeCount === 0) return styleText('dim', 'no change');
  const all = writes.map(({ action, ref }) =>
    action === 'status' ? action : `${WRITE_MARKS[action]}${ref.split(/[./]/)[0]}/${ref.split('/').at(-1)}`,
  );
  const shown = all.filter((_write, index) => index === 0 || all.slice(0, index + 1).join(', ').length <= WRITES_WIDTH);
  return indented([...shown, ...(writeCount > shown.length ? [`${writeCount - shown.length} more`] : [])].join(', '));
}

function logLine(entry: LogEntry): string {
  const { level, time, msg: _msg, err: _err, controller, object, ...fields } = entry;
  const source = [controller, object].filter((part) => typeof part === 'string').join(' ');
  const text = [source && `${source}:`, textOf(entry), Object.keys(fields).length > 0 && toJson(fields)];
  const label = styleText(LEVEL_STYLES[level] ?? 'dim', level.padEnd(8));
  return `${clock(time)}  ${label}  ${indented(text.filter(Boolean).join(' '))}`;
}

/** The message, with the frames of the stack that are in the author's code. */
function textOf({ msg = '', err }: LogEntry): string {
  const frames = err?.stack?.match(/^ +at (?!.*(node_modules|node:|\/dist\/|<anonymous>\)$)).*/gm) ?? [];
  return [msg, ...frames].join('\n');
}

/** Colours and tabs are common in the messages of compilers and libraries, so they go without leaving a mark. */
function indented(text: string): string {
  return inert(stripVTControlCharacters(text).replaceAll('\t', '  '), INDENT);
}

function clock(time: number): string {
  return styleText('dim', new Date(time).toTimeString().slice(0, 8));
}
