/** A Secret's values as text, by key. A Secret that is absent has none. */
export function secretValues(
  secret: { data?: Record<string, string> | undefined } | undefined,
): Record<string, string> {
  const entries = Object.entries(secret?.data ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
}
