// One `Ready` condition for an object that several controllers reconcile, perhaps in different installs.
//
// A controller that is alone writes `Ready` and nothing more. Once it finds that another has written `Ready`, each
// keeps its answer in a condition of its own, such as `backup.evenkeel.dev/Ready`, and `Ready` repeats the worst answer.
import { controllersWith } from '../../model/resource/claim.ts';
import { type Condition, type ConditionClock, stampCondition } from '../../model/resource/conditions.ts';
import type { FieldSet, ManagedFieldsEntry, Metadata } from '../../model/resource/object.ts';

/** What one controller says of the object. */
export interface Answer {
  ready: Condition;
  stalled: boolean;
}

export interface Answering {
  /** The controller's name, and then its earlier names. */
  names: readonly string[];
  /** Whether an answer about an older generation counts as no answer yet. */
  byGeneration: boolean;
  clock: ConditionClock | undefined;
  now: Date;
}

const SUMMARY_TYPES = new Set(['Ready', 'Reconciling', 'Stalled']);
const OWN_TYPE = /^(?<controller>[a-z0-9-]+)\.evenkeel\.dev\/(?<type>Ready|Stalled)$/;

/** The conditions to write in place of `next`, or `undefined` if this controller is alone. */
export function withAllAnswers(
  answer: Answer,
  next: readonly Condition[],
  stored: { metadata: Metadata; conditions: readonly Condition[] },
  { names, byGeneration, clock, now }: Answering,
): Condition[] | undefined {
  const answers = storedAnswers(stored.metadata, stored.conditions, names);
  if (!answers) return undefined;
  for (const name of names) answers.delete(name);
  answers.set(names[0]!, answer);

  // In one order for all, so that controllers with equally bad answers do not overwrite each other.
  const sorted = [...answers].toSorted(([one], [other]) => (one < other ? -1 : 1));
  const own = sorted.flatMap(([name, { ready, stalled }]): Condition[] => [
    { ...ready, type: `${name}.evenkeel.dev/Ready` },
    ...(stalled ? [{ ...ready, type: `${name}.evenkeel.dev/Stalled`, status: 'True' as const }] : []),
  ]);
  const { ready, stalled } = worstOf(sorted, byGeneration ? answer.ready.observedGeneration : undefined);
  const summary: Condition[] = [{ ...ready, type: 'Ready' }];
  if (ready.status !== 'True') summary.push({ ...ready, type: stalled ? 'Stalled' : 'Reconciling', status: 'True' });

  const stamped = [...summary, ...own].map(
    (condition) => stampCondition({ ...condition }, stored.conditions as never, clock, now) as unknown as Condition,
  );
  const all = [...next.filter(({ type }) => !SUMMARY_TYPES.has(type) && !OWN_TYPE.test(type)), ...stamped];
  const place = ({ type }: Condition): number => {
    const index = stored.conditions.findIndex((condition) => condition.type === type);
    return index < 0 ? all.length : index;
  };
  return all.toSorted((one, other) => place(one) - place(other));
}

function worstOf(answers: readonly [string, Answer][], ownGeneration: number | undefined): Answer {
  const generationOf = ([, { ready }]: [string, Answer]): number => ready.observedGeneration ?? 0;
  const latest = ownGeneration === undefined ? undefined : Math.max(...answers.map(generationOf));
  const isBehind = (entry: [string, Answer]): boolean =>
    latest !== undefined && (entry[1].ready.observedGeneration ?? latest) < latest;
  const current = answers.filter((entry) => !isBehind(entry)).map(([, answer]) => answer);
  const unready = current.find(({ stalled }) => stalled) ?? current.find(({ ready }) => ready.status !== 'True');
  const [late] = answers.find(isBehind) ?? [];
  if (unready || !late) return unready ?? current[0]!;
  const message = `Controller ${late} has yet to report on this generation. If it is gone for good, remove the condition ${late}.evenkeel.dev/Ready`;
  return {
    ready: { type: 'Ready', status: 'False', reason: 'Pending', message, observedGeneration: latest },
    stalled: false,
  };
}

/** By controller. `undefined` if no other controller has had a say. */
function storedAnswers(
  metadata: Metadata,
  conditions: readonly Condition[],
  names: readonly string[],
): Map<string, Answer> | undefined {
  const has = (type: string): boolean => conditions.some((other) => other.type === type && other.status === 'True');
  const answers = new Map<string, Answer>();
  for (const ready of conditions) {
    const { controller, type } = OWN_TYPE.exec(ready.type)?.groups ?? {};
    if (type === 'Ready') answers.set(controller!, { ready, stalled: has(`${controller}.evenkeel.dev/Stalled`) });
  }
  if (answers.size > 0) return answers;

  // So far `Ready` has been one controller's own answer, and the managed fields say whose.
  const ready = conditions.find(({ type }) => type === 'Ready');
  if (!ready) return undefined;
  const others = (test: (fields: FieldSet) => unknown): string[] =>
    controllersWith(metadata, (entry) => {
      const fields = conditionFields(entry);
      return fields && test(fields);
    }).filter((name) => !names.includes(name));
  const key = 'k:{"type":"Ready"}';
  const [author] = others((fields) => fields[key]?.[ready.observedGeneration ? 'f:observedGeneration' : 'f:status']);
  if (author) return answers.set(author, { ready, stalled: has('Stalled') });
  // A list without keys is managed whole, so it shows only that another controller is there. Its next run will answer.
  return others((fields) => fields[key]?.['f:status'] ?? Object.keys(fields).length === 0).length > 0
    ? answers
    : undefined;
}

function conditionFields({ fieldsV1 }: ManagedFieldsEntry): FieldSet | undefined {
  return fieldsV1?.['f:status']?.['f:conditions'];
}
