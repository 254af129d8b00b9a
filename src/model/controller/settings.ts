import { describeIssues, SetupError } from '../resource/errors.ts';
import type { Controller } from './controller.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A variable that is set to nothing counts as unset, as that is how manifests and shells often spell it. */
export function settingsOf({ name, settings }: Controller, env: Environment): unknown {
  if (!settings) return {};
  const given = Object.keys(settings.shape).flatMap((variable) => (env[variable] ? [[variable, env[variable]]] : []));
  const parsed = settings.safeParse(Object.fromEntries(given), {
    error: ({ input }) => (input === undefined ? 'it is not set' : undefined),
  });
  if (parsed.success) return parsed.data;
  throw new SetupError(
    `Controller ${name} has a bad setting. ${describeIssues(parsed.error)}. Correct it in the environment.`,
  );
}
