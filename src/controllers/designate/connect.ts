import { type Context, type ObjectOf, type Reader, ReconcileError, Secret, secretValues } from 'evenkeel';
import { LRUCache } from 'lru-cache';
import { type Cloud, invalid, readCloud } from './cloud/clouds-file.ts';
import { Session } from './cloud/keystone.ts';
import { ZoneApi } from './cloud/zone-api.ts';
import { ACCEPT_SCOPE_ANNOTATION, type DesignateObject, type Settings } from './resources.ts';

type ConnectContext = Reader<typeof Secret> & Pick<Context, 'signal' | 'mask'> & { settings: Settings };

// This cache only saves logins, and a worker behaves the same without it. Sessions for old versions of a Secret expire
// unused.
const sessions = new LRUCache<string, Promise<Session>>({ max: 1000, ttl: 3_600_000, updateAgeOnGet: true });

/** Logs in with a Designate's Secret. Reading the Secret subscribes the run to it, unless `options` says not to. */
export async function connect(
  { spec }: DesignateObject,
  ctx: ConnectContext,
  options?: { subscribe: boolean },
): Promise<{ api: ZoneApi; cloud: Cloud }> {
  const secret = await ctx.get(Secret, spec.credentials, options);
  if (!secret) throw invalid(`This namespace has no Secret named "${spec.credentials}".`);

  const hosts = ctx.settings.DESIGNATE_HOSTS;
  const key = JSON.stringify([secret.metadata.uid, secret.metadata.resourceVersion, spec.cloudname, hosts]);
  const pending = sessions.get(key) ?? newSession(secret, spec.cloudname, hosts);
  sessions.set(key, pending);
  const session = await pending;
  const api = await ZoneApi.open(session, { signal: ctx.signal, mask: (value) => ctx.mask(value) });
  return { api, cloud: session.cloud };
}

async function newSession(secret: ObjectOf<typeof Secret>, cloudname: string, hosts: string[]): Promise<Session> {
  return new Session(await readCloud(secretValues(secret), cloudname), { hosts, setting: 'DESIGNATE_HOSTS' });
}

/** The recorded scope, if the login is now for a different one and the Designate has no annotation that accepts it. */
export function previousScope(scope: string, designate: DesignateObject, zoneScope?: string): string | undefined {
  if (designate.metadata.annotations?.[ACCEPT_SCOPE_ANNOTATION] === scope) return undefined;
  return [designate.status?.scope, zoneScope].find((recorded) => recorded && recorded !== scope);
}

/**
 * A change of scope needs a person's approval, because another project's list of zones would look as if every zone had
 * been deleted.
 */
export function requireScope(scope: string, designate: DesignateObject, zoneScope?: string): void {
  const recorded = previousScope(scope, designate, zoneScope);
  if (!recorded) return;
  const remedy = `annotate Designate ${designate.metadata.name} with ${ACCEPT_SCOPE_ANNOTATION}=${scope}`;
  const message = `The login is no longer for ${recorded}. Restore the credentials, or ${remedy}`;
  throw new ReconcileError({ reason: 'ScopeChanged', message });
}
