import { digest } from '../resource/digest.ts';

/**
 * Readers are kept as `TOPIC%KEY%LABELS`, since no name can hold a `%`. The topic of one object is its ref. That of a
 * list is `KIND@NAMESPACE@LABEL`, with the first label of its selector, so a change finds its readers without a scan.
 */
export function objectSubscription(ref: string, reader: string): string {
  return `${ref}%${reader}%`;
}

export function listSubscription(
  kindId: string,
  namespace: string | undefined,
  selector: Record<string, string | boolean>,
  reader: string,
): string {
  // The absence of a label has no token, so it does not narrow the subscription.
  const tokens = Object.entries(selector).flatMap(([key, value]) => (value === false ? [] : token(key, value)));
  return `${kindId}@${namespace ?? '*'}@${tokens[0] ?? ''}%${reader}%${tokens.join(',')}`;
}

/** Every selector term that these labels satisfy. They are hashed, as labels are content. */
export function labelTokens(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${token(key, value)},${token(key, true)}`)
    .join(',');
}

function token(key: string, value: string | true): string {
  return digest(value === true ? key : `${key}=${value}`);
}
