import { channel } from 'node:diagnostics_channel';

export interface ReadMark {
  /** False once the marked work has ended. A timer that it started keeps its async context, and must not keep the mark. */
  open: boolean;
}

/** `evenkeel plan` binds a store to this. A channel is found by name, so it also reaches a second copy of this package. */
export const readChannel = channel('evenkeel:as-read');

/**
 * Marks the HTTP requests that `read` makes as changing nothing, whatever their method, so that `evenkeel plan` sends
 * them. It is for a login, a search or a GraphQL query. Outside a plan it only calls `read`.
 *
 *     const reply = await asRead(() => fetch(loginUrl, { method: 'POST', body }));
 */
export async function asRead<T>(read: () => T | PromiseLike<T>): Promise<T> {
  const mark: ReadMark = { open: true };
  try {
    return await readChannel.runStores(mark, read);
  } finally {
    mark.open = false;
  }
}
