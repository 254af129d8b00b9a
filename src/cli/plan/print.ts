import { styleText } from 'node:util';
import { structuredPatch } from 'diff';
import { toYaml } from '../../toolkit/yaml.ts';
import type { Change } from './changes.ts';
import type { Hazard } from './crd-changes.ts';
import type { Plan, PlannedRun } from './plan.ts';

type Style = Parameters<typeof styleText>[0];

const ACTIONS: Record<Change['action'], { mark: string; style: Style }> = {
  create: { mark: '+', style: 'green' },
  change: { mark: '~', style: 'yellow' },
  replace: { mark: '±', style: 'red' },
  delete: { mark: '-', style: 'red' },
};
const LINE_STYLES: Record<string, Style> = { '+': 'green', '-': 'red' };
/** A diff costs the square of its edits. Past this many, both sides are shown whole. */
const MAX_EDITS = 2000;
const HAZARD_OBJECTS_SHOWN = 20;
const NEXT_RUN_ONLY = 'This is the next run of each object. What the cluster does in answer may lead to more.';

export async function planText(plan: Plan): Promise<string> {
  const { runs, effects, limits } = plan;
  const shown = runs.filter((run) => run.changes.length + run.effects.length + run.limits.length > 0 || run.failure);
  const sections = await Promise.all(shown.map(runText));
  const strays = effects.map((effect) => line('magenta', `! outside Kubernetes, from no one run: ${effect}`));
  return `${[...sections, ...plan.hazards.map(hazardText), ...strays, ...limits.map((limit) => line('cyan', `? ${limit}`)), summary(plan)].join('\n\n')}\n`;
}

function hazardText({ crd, problem, objects }: Hazard): string {
  const more = objects.length - HAZARD_OBJECTS_SHOWN;
  return [
    line('bold', `CustomResourceDefinition ${crd}`),
    line('red', `  x ${problem}`),
    ...objects.slice(0, HAZARD_OBJECTS_SHOWN).map((ref) => line('dim', `      ${ref}`)),
    ...(more > 0 ? [line('dim', `      and ${more} more, which "-o json" lists`)] : []),
  ].join('\n');
}

async function runText({ controller, ref, changes, effects, limits, failure }: PlannedRun): Promise<string> {
  return [
    `${line('bold', ref)} ${styleText('dim', `(controller ${controller})`)}`,
    ...(await Promise.all(changes.map(changeLines))).flat(),
    ...effects.map((effect) => line('magenta', `  ! outside Kubernetes: ${effect}`)),
    ...(failure ? [line('red', `  x the run fails. ${failure}`)] : []),
    ...limits.map((limit) => line('cyan', `  ? ${limit}`)),
  ].join('\n');
}

async function changeLines({ action, ref, before, after, unchecked }: Change): Promise<string[]> {
  const { mark, style } = ACTIONS[action];
  const diff = action === 'delete' ? [] : diffLines(await linesOf(before), await linesOf(after));
  const ownersOnly = action === 'change' && diff.length === 0;
  return [
    line(style, `  ${mark} ${action} ${ref}${ownersOnly ? ' (only who manages its fields)' : ''}`),
    ...diff.map((text) => line(LINE_STYLES[text[0]!] ?? 'dim', `      ${text[0]} ${text.slice(1)}`)),
    ...(unchecked ? [line('cyan', `      ? Not checked or defaulted by the API server: ${unchecked}.`)] : []),
  ];
}

async function linesOf(content: unknown): Promise<string> {
  return content === undefined ? '' : toYaml([content]);
}

function diffLines(before: string, after: string): string[] {
  const hunks = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS })?.hunks;
  if (hunks) return hunks.flatMap(({ lines, oldStart }) => (oldStart > 1 ? [' ...', ...lines] : lines));
  const marked = (mark: string, text: string): string[] =>
    text.match(/.*\n/g)?.map((one) => mark + one.trimEnd()) ?? [];
  return [...marked('-', before), ...marked('+', after)];
}

function summary({ hazards, runs, effects: strays }: Plan): string {
  const changes = runs.flatMap((run) => run.changes);
  const counts = [
    ...Object.keys(ACTIONS).map(
      (name) => [changes.filter(({ action }) => action === name).length, `to ${name}`] as const,
    ),
    [runs.flatMap(({ effects }) => effects).length + strays.length, 'outside Kubernetes'] as const,
  ].flatMap(([count, what]) => (count > 0 ? [`${count} ${what}`] : []));
  const failures = runs.filter(({ failure }) => failure).length;
  const ran = `Ran ${runs.length} ${runs.length === 1 ? 'object' : 'objects'}`;
  const failed = failures > 0 ? ` ${failures} failed, so the plan may be incomplete.` : '';
  const unsafe = hazards.length > 0 ? ' The new CRDs are not safe to install.' : '';
  const headline = styleText('bold', `${ran}: ${counts.join(', ') || 'no changes'}.${failed}${unsafe}`);
  return counts.length > 0 ? `${headline}\n${NEXT_RUN_ONLY}` : headline;
}

/** What users wrote in their objects must not steer the terminal, nor pass for a line of the plan. */
function line(style: Style, text: string): string {
  return styleText(
    style,
    text.replaceAll(/[^\P{Cc}\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`),
  );
}
