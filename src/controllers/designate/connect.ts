import { type Context, type ObjectOf, type Reader, ReconcileError, Secret, secretValues } from 'evenkeel';
import { LRUCache } from 'lru-cache';
import { type Cloud, invalid, readCloud } from './cloud/clouds-file.ts';
import { Session } from './cloud/keystone.ts';
import { ZoneApi } from './cloud/zone-api.ts';
import { ACCEPT_SCOPE_ANNOTATION, type DesignateObject, type Settings } from './resources.ts';

type Connecting = Reader<typeof Secret> & Pick<Context, 'signal' | 'mask'> & { settings: Settings };

// Only saves logins: a worker that has none behaves the same. Those of old Secrets age out.
const sessions = new LRUCache<string, Promise<Session>>({ max: 1000, ttl: 3_600_000, updateAgeOnGet: true });

/** Logs in with a Designate's Secret. Reading the Secret subscribes the run to it. */
export async function connect({ spec }: DesignateObject, ctx: Connecting): Promise<{ api: ZoneApi; cloud: Cloud }> {
  const secret = await ctx.get(Secret, spec.credentials);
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

/** The recorded scope that a login differs from, unless the Designate accepts the new one. */
export function scopeLeft(scope: string, designate: DesignateObject, zoneScope?: string): string | undefined {
  if (designate.metadata.annotations?.[ACCEPT_SCOPE_ANNOTATION] === scope) return undefined;
  return [designate.status?.scope, zoneScope].find((recorded) => recorded && recorded !== scope);
}

/** Another project's list would read as every zone being gone, so a change of scope needs a person's word. */
export function requireScope(scope: string, designate: DesignateObject, zoneScope?: string): void {
  const recorded = scopeLeft(scope, designate, zoneScope);
  if (!recorded) return;
  const remedy = `annotate Designate ${designate.metadata.name} with ${ACCEPT_SCOPE_ANNOTATION}=${scope}`;
  const message = `The login is no longer for ${recorded}. Restore the credentials, or ${remedy}`;
  throw new ReconcileError({ reason: 'ScopeChanged', message });
}
