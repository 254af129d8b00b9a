import { asRead, type HostPolicy, ReconcileError } from 'evenkeel';
import { z } from 'zod';
import { type Cloud, versionedUrl } from './clouds-file.ts';
import { exchange, unreachable } from './exchange.ts';

export interface Login {
  token: string;
  /** Designate's root, ending in `/v2`. */
  endpoint: string;
  projectId: string;
  /** `PROJECT_ID@ENDPOINT`: which zones this login sees. */
  scope: string;
  lifeMs: number;
}

const RENEW_AT_SHARE_OF_LIFE = 0.8;
// Bad logins can lock an account, so the runs of many Zones share one refusal. An edited Secret is a new session.
const REMEMBER_REFUSAL_MS = 60_000;

const time = z.string().transform(Date.parse).pipe(z.number());
const endpointSchema = z.object({
  interface: z.string(),
  url: z.string(),
  region_id: z.string().nullish(),
  region: z.string().nullish(),
});
const replySchema = z.object({
  token: z.object({
    issued_at: time,
    expires_at: time,
    project: z.object({ id: z.string() }).optional(),
    catalog: z.array(z.object({ type: z.string().nullish(), endpoints: z.array(endpointSchema) })).default([]),
  }),
});

type Catalog = z.output<typeof replySchema>['token']['catalog'];

/** The logins of one cloud. Concurrent runs share each attempt, so it is bound to no run's signal. */
export class Session {
  readonly cloud: Cloud;
  readonly allow: HostPolicy;
  #attempt: { login: Promise<Login>; token?: string; goodUntil: number } | undefined;

  constructor(cloud: Cloud, allow: HostPolicy) {
    this.cloud = cloud;
    this.allow = allow;
  }

  login(): Promise<Login> {
    const now = performance.now();
    if (this.#attempt && now < this.#attempt.goodUntil) return this.#attempt.login;
    const attempt = { login: logIn(this.cloud, this.allow), goodUntil: Infinity };
    this.#attempt = attempt;
    attempt.login.then(
      ({ token, lifeMs }) => Object.assign(attempt, { token, goodUntil: now + lifeMs * RENEW_AT_SHARE_OF_LIFE }),
      (error: unknown) => {
        const refused = error instanceof ReconcileError && error.reason === 'AuthenticationFailed';
        attempt.goodUntil = refused ? now + REMEMBER_REFUSAL_MS : 0;
      },
    );
    return attempt.login;
  }

  /** Drops a token that was refused, unless another run has replaced it already. */
  forget(token: string): void {
    if (this.#attempt?.token === token) this.#attempt = undefined;
  }
}

async function logIn(cloud: Cloud, allow: HostPolicy): Promise<Login> {
  const request = { method: 'POST', allow, tls: cloud.tls } as const;
  // A login is a POST, but `evenkeel plan` cannot read any zone without it.
  const { status, headers, json } = await asRead(() =>
    exchange(`${cloud.authUrl}/auth/tokens`, request, { auth: cloud.auth }),
  );
  if (status !== 200 && status !== 201) throw refusal(status);
  const token = headers['x-subject-token'];
  const details = replySchema.safeParse(json).data?.token;
  if (typeof token !== 'string' || !token || !details) throw unreachable("Keystone's answer holds no token.");
  // Designate answers such a token with an empty list, as if every zone were gone.
  if (!details.project)
    throw new ReconcileError({ reason: 'InvalidCredentials', message: 'The login is not scoped to a project.' });

  const endpoint = cloud.endpointOverride ?? findEndpoint(details.catalog, cloud);
  // Both times are Keystone's, so a difference between its clock and ours does not matter.
  const lifeMs = details.expires_at - details.issued_at;
  const projectId = details.project.id;
  return { token, endpoint, projectId, scope: `${projectId}@${endpoint}`, lifeMs };
}

/** By status alone: Keystone's message can repeat the password. */
function refusal(status: number): ReconcileError {
  const answered = `Keystone answered ${status} to the login.`;
  if (status === 400)
    return new ReconcileError({ reason: 'InvalidCredentials', message: `${answered} Check the cloud's entry.` });
  if (status === 403) return new ReconcileError({ reason: 'Forbidden', message: answered });
  if (status !== 401 && status !== 404) return unreachable(answered);
  const message = `${answered} Check the credentials, the project and auth_url.`;
  return new ReconcileError({ reason: 'AuthenticationFailed', message });
}

function findEndpoint(catalog: Catalog, cloud: Pick<Cloud, 'region' | 'interface'>): string {
  const matches = catalog
    .flatMap(({ type, endpoints }) => (type === 'dns' ? endpoints : []))
    .map((endpoint) => ({ ...endpoint, region: endpoint.region_id ?? endpoint.region }))
    .filter((endpoint) => endpoint.interface === cloud.interface)
    .filter(({ region }) => cloud.region === undefined || region === cloud.region);
  const regions = [...new Set(matches.map(({ region }) => region))];
  const url = matches[0] && versionedUrl(matches[0].url, 'v2');
  if (url && regions.length === 1) return url;
  const message = url
    ? `The catalog has DNS in several regions (${regions.join(', ')}). Set region_name.`
    : "The catalog has no DNS endpoint for the cloud's region and interface. Check them, or set dns_endpoint_override.";
  throw new ReconcileError({ reason: 'NoEndpoint', message });
}
