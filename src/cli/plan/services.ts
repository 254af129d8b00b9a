import type { CallEnvironment } from '../../engine/gateway/handler-call.ts';
import { StartCall, type Started } from '../../engine/life/calls.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { withStoppedRequests } from './hold-back.ts';

/**
 * Calls a controller's start hook, since its handlers need what that opens, and closes it after `use`. The hook's
 * outside changes are added to `effects` and not made. The source is never called, as it could take a worker's messages.
 */
export async function withServices<T>(
  environment: CallEnvironment,
  effects: string[],
  use: (started: Started) => Promise<T>,
): Promise<T> {
  const { controller } = environment;
  const note = (description: string): void =>
    void effects.push(`${call.masked(description)} (start of ${controller.name})`);
  const call = new StartCall(environment, note);
  try {
    const services = await withStoppedRequests(note, async () => controller.start?.(call)).catch((error: unknown) => {
      throw new SetupError(call.failure('The start hook', error));
    });
    return await use({ services, masker: call.masker });
  } finally {
    await withStoppedRequests(note, () => call.close());
  }
}
