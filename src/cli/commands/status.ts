import type { Command } from 'commander';
import type { ObjectList, Overview } from '../../engine/http/api/schemas.ts';
import { loadOf, nextRunText, restraintOf, versionsOf } from '../../engine/http/api/wording.ts';
import { keyOf } from '../../model/resource/object.ts';
import { clientCommand, type ClientFlags, columns, GatewayClient } from '../gateway-client.ts';

const FAILING_SHOWN = 10;

export function statusCommand(): Command {
  return clientCommand('status', 'show what needs attention, the queues and the processes', [
    'evenkeel status',
    'evenkeel status -o json',
  ]).action(async (flags: ClientFlags) => {
    const client = new GatewayClient(flags);
    const overview = await client.request<Overview>('GET', '/overview?wait=true');
    const failing = overview.controllers.some((controller) => controller.failing)
      ? failingLines(await client.request<ObjectList>('GET', `/objects?state=failing&limit=${FAILING_SHOWN}`))
      : [];
    client.print(overview, () => [...problemLines(overview), ...failing, ...fleetLines(overview)]);
  });
}

function problemLines({ problems, counting }: Overview): string[] {
  const lines = problems.flatMap(({ severity, message, example }) => [
    `${severity === 'error' ? 'Error' : 'Warning'}: ${message}`,
    ...(example ? [`  ${example}`] : []),
  ]);
  if (counting) lines.push('The objects are still being counted.');
  return lines.length > 0 ? lines : ['Nothing needs attention.'];
}

function failingLines({ objects, total, now }: ObjectList): string[] {
  if (total === 0) return [];
  const rows = objects.map((row) => [
    `${row.controller}/${keyOf(row)}`,
    row.last?.reason ?? '',
    row.last?.failures ?? 0,
    nextRunText(row, now),
  ]);
  const more = total > rows.length ? [`and ${total - rows.length} more`] : [];
  return ['', ...columns([['FAILING', 'REASON', 'IN A ROW', 'NEXT RUN'], ...rows]), ...more];
}

function fleetLines({ controllers, members }: Overview): string[] {
  const counts = ['objects', 'waiting', 'running', 'scheduled', 'failing', 'notReady', 'deleting', 'workers'] as const;
  const queues = controllers.map((controller) => [
    controller.paused ? `${controller.name} (paused)` : controller.name,
    ...counts.map((count) => controller[count] ?? '?'),
  ]);
  const processes = members?.map((member) => {
    const { running, concurrency } = loadOf(member);
    return [
      member.id,
      member.role,
      versionsOf(member),
      member.role === 'worker' ? `${running} of ${concurrency} ${restraintOf(member) ?? ''}` : '',
    ];
  });
  return [
    '',
    ...columns([['CONTROLLER', ...counts.map((count) => count.replace('Ready', ' ready').toUpperCase())], ...queues]),
    ...(processes ? ['', ...columns([['PROCESS', 'ROLE', 'VERSION', 'LOAD'], ...processes])] : []),
  ];
}
