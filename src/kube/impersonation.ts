import { z } from 'zod';
import { SetupError } from '../model/resource/errors.ts';

const names = z.array(z.string()).nullish();

/** The fields of a kubeconfig's user that name somebody else to act as. */
export const impersonationFields = {
  as: z.string().nullish(),
  'as-uid': z.string().nullish(),
  'as-groups': names,
  'as-user-extra': z.record(z.string(), names).nullish(),
};

/** Each value of a list is sent as a header of its own. client-node would send the user alone. */
export function impersonationHeaders(
  user: z.output<z.ZodObject<typeof impersonationFields>>,
): Record<string, string[]> {
  const extra = Object.entries(user['as-user-extra'] ?? {});
  const headers = Object.entries<string[]>({
    user: user.as ? [user.as] : [],
    uid: user['as-uid'] ? [user['as-uid']] : [],
    group: user['as-groups'] ?? [],
    ...Object.fromEntries(extra.map(([key, values]) => [`extra-${headerName(key)}`, values ?? []])),
  }).filter(([, values]) => values.length > 0);
  if (headers.length > 0 && !user.as) {
    throw new SetupError('The kubeconfig impersonates a uid, groups or extra fields, but no user. Name one in "as".');
  }
  // The API server reads a header as UTF-8, and undici writes one byte for each character.
  const bytes = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(headers.map(([name, values]) => [`impersonate-${name}`, values.map(bytes)]));
}

function headerName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}
