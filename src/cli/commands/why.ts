import type { Command } from 'commander';
import type { ObjectDetail, RunView, Link } from '../../engine/http/api/schemas.ts';
import {
  causeLines,
  counted,
  durationText,
  errorText,
  relativeText,
  resultNames,
  shortKind,
  linkText,
  writeText,
} from '../../engine/http/api/wording.ts';
import { clientCommand, type ClientFlags, columns, GatewayClient, objectNamespaceOption } from '../gateway-client.ts';

const STATE_WORDS: Record<string, string> = { deleting: 'being deleted', unknown: 'in an unknown state' };

export function whyCommand(): Command {
  return clientCommand('why', 'show why an object ran, and what it is waiting for', [
    'evenkeel why zone/shop -n default',
  ])
    .argument('<object>', 'KIND/NAME')
    .addOption(objectNamespaceOption())
    .action(async (object: string, flags: ClientFlags) => {
      const client = new GatewayClient(flags);
      const { path, label } = await client.object(object);
      client.print(await client.request<ObjectDetail>('GET', path), (detail) => linesOf(label, detail));
    });
}

function linesOf(label: string, detail: ObjectDetail): string[] {
  const { state, diagnosis, message, last, conditions, conditionsProblem, pending, runs, omittedRuns, now } = detail;
  const conditionRows = conditions.map((row) => [row.type, row.status ?? '', row.reason ?? '', row.message ?? '']);
  return [
    `${label} is ${STATE_WORDS[state] ?? state}. ${diagnosis}`,
    ...(message ? [`${last?.reason}: ${message}`] : []),
    ...section(
      'Conditions',
      conditions.length > 0 ? columns(conditionRows) : conditionsProblem ? [conditionsProblem] : [],
    ),
    ...section('Events, newest first', eventLines(detail)),
    ...section('Owned by', detail.owner ? tieLines([detail.owner], 1) : []),
    ...section('Owns', tieLines(detail.owns, detail.ownsCount)),
    ...section('Reads', tieLines(detail.reads, detail.readsCount)),
    ...section(
      'Next run',
      pending.map(({ explanation }) => explanation),
    ),
    ...section(
      'Recent runs, newest first',
      runs.flatMap((run, index) => [
        ...(omittedRuns > 0 && index === runs.length - 1 ? [`(${counted(omittedRuns, 'more failure')})`] : []),
        ...runLines(run, now),
      ]),
    ),
  ];
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}

function eventLines({ events, eventsCount, eventsProblem, now }: ObjectDetail): string[] {
  if (events.length === 0) return eventsProblem ? [eventsProblem] : [];
  const rows = events.map(({ at, type, reason = '', message = '', count }) => [
    relativeText(Math.min(at, now), now),
    type,
    reason,
    count > 1 ? `${message} (${count} times)` : message,
  ]);
  return [...columns(rows), ...(eventsCount > events.length ? [`and ${eventsCount - events.length} more`] : [])];
}

function tieLines(ties: Link[], total: number): string[] {
  const lines = ties.map((tie) => `${shortKind(tie.kind)} ${linkText(tie)}${tie.absent ? ' (absent)' : ''}`);
  return total > ties.length ? [...lines, `and ${total - ties.length} more`] : lines;
}

function runLines(run: RunView, now: number): string[] {
  const { result, reason, error, startedAt, waitedMs, durationMs, writes, writeCount, traceId } = run;
  const ending = [resultNames[result], reason && `(${reason})`, error && errorText(error)].filter(Boolean).join(' ');
  const written = [
    ...writes.map(writeText),
    ...(writeCount > writes.length ? [`${writeCount - writes.length} more`] : []),
  ];
  return [
    `${relativeText(Math.min(startedAt, now), now)}: ${ending}; waited ${durationText(waitedMs)}, took ${durationText(durationMs)}`,
    ...causeLines(run).map((line) => `  why:   ${line}`),
    ...(writeCount > 0 ? [`  wrote: ${written.join(', ')}`] : []),
    ...(traceId ? [`  trace: ${traceId}`] : []),
  ];
}
