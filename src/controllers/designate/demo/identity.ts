import { randomBytes } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';

export interface Account {
  userId: string;
  username: string;
  password: string;
  projectId: string;
  projectName: string;
  credential: { id: string; name: string; secret: string };
}

const domain = z.object({ id: z.string().optional(), name: z.string().optional() });
const reference = z.union([z.object({ id: z.string() }), z.object({ name: z.string(), domain })]);
const loginSchema = z.object({
  auth: z.object({
    identity: z.union([
      z.object({ password: z.object({ user: reference.and(z.object({ password: z.string() })) }) }),
      z.object({
        application_credential: z
          .union([z.object({ id: z.string() }), z.object({ name: z.string(), user: reference })])
          .and(z.object({ secret: z.string() })),
      }),
    ]),
    scope: z.object({ project: reference }).optional(),
  }),
});

type LoginResult = { account: Account; scoped: boolean } | { refusal: number };

/** Keystone's default. */
const TOKEN_LIFE_MS = 3_600_000;

const newId = (): string => randomBytes(16).toString('hex');

/** As much of Keystone as a login needs. It has one domain, and each user has one project. */
export class SimulatedIdentity {
  /** The catalog: Designate's URL by region. */
  readonly regions = new Map<string, string>();
  readonly #accounts: Account[] = [];
  readonly #tokens = new Map<string, { projectId: string; expiresAt: number }>();

  addAccount(username: string, projectName: string): Account {
    const projectId = this.#accounts.find((account) => account.projectName === projectName)?.projectId ?? newId();
    const credential = { id: newId(), name: 'operator', secret: newId() };
    const account = { userId: newId(), username, password: `${username}-password`, projectId, projectName, credential };
    this.#accounts.push(account);
    return account;
  }

  /** Undefined for a bad token, and empty for one with no scope. */
  projectOf(token: unknown): string | undefined {
    const held = this.#tokens.get(String(token));
    return held && Date.now() < held.expiresAt ? held.projectId : undefined;
  }

  addRoutes(app: FastifyInstance): void {
    app.post('/v3/auth/tokens', (request, reply) => {
      const login = loginSchema.safeParse(request.body);
      // Keystone's own message quotes the request, password and all.
      if (!login.success) return reply.code(400).send({ error: { code: 400, message: JSON.stringify(request.body) } });
      const result = this.#checkLogin(login.data.auth);
      if ('refusal' in result) return reply.code(result.refusal).send({ error: { code: result.refusal } });

      const { account, scoped } = result;
      const [token, now] = [`gAAAAA${newId()}`, Date.now()];
      const expiresAt = now + TOKEN_LIFE_MS;
      this.#tokens.set(token, { projectId: scoped ? account.projectId : '', expiresAt });
      const endpoints = [...this.regions].flatMap(([region_id, url]) =>
        ['public', 'internal'].map((kind) => ({ interface: kind, region_id, url })),
      );
      const scope = { project: { id: account.projectId }, catalog: [{ type: 'dns', endpoints }] };
      const details = { issued_at: new Date(now), expires_at: new Date(expiresAt), ...(scoped && scope) };
      return reply.code(201).header('x-subject-token', token).send({ token: details });
    });
  }

  #checkLogin({ identity, scope }: z.output<typeof loginSchema>['auth']): LoginResult {
    if ('password' in identity) {
      const { user } = identity.password;
      const account = this.#accounts.find(({ userId, username }) => refersTo(user, userId, username));
      if (account?.password !== user.password) return { refusal: 401 };
      if (scope && !refersTo(scope.project, account.projectId, account.projectName)) return { refusal: 401 };
      return { account, scoped: scope !== undefined };
    }
    const given = identity.application_credential;
    const account = this.#accounts.find(({ credential, userId, username }) =>
      'id' in given
        ? given.id === credential.id
        : given.name === credential.name && refersTo(given.user, userId, username),
    );
    if (!account) return { refusal: 404 };
    return scope || given.secret !== account.credential.secret ? { refusal: 401 } : { account, scoped: true };
  }
}

function refersTo(given: z.output<typeof reference>, id: string, name: string): boolean {
  if ('id' in given) return given.id === id;
  return given.name === name && (given.domain.id ?? given.domain.name?.toLowerCase()) === 'default';
}
