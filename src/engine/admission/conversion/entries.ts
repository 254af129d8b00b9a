import { isVersioned } from '../../../model/resource/versions/versions.ts';
import type { Entry } from '../configurations.ts';
import type { Webhook } from '../webhooks.ts';

/**
 * Where versions differ in shape, each has an entry and a path of its own. A gateway of an earlier release then goes on
 * reviewing the versions that it knows, and never mistakes a new one for one of them.
 */
export function entriesByVersion(entry: Entry, { controller: { resource }, paths }: Webhook): Entry[] {
  if (!isVersioned(resource)) return [entry];
  const { url, service } = entry.clientConfig;
  return resource.versions.map((version, index) => ({
    ...entry,
    name: `${version}.${entry.name}`,
    clientConfig: service ? { service: { ...service, path: paths[index] } } : { url: new URL(paths[index]!, url).href },
    rules: entry.rules!.map((rule) => ({ ...rule, apiVersions: [version] })),
    matchPolicy: 'Exact',
  }));
}
