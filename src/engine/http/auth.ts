import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Environment } from '../../model/controller/settings.ts';
import { SetupError } from '../../model/resource/errors.ts';

/** `act` includes `read`. */
export type Right = 'read' | 'act';

const PASS_MS = 60 * 60 * 1000;

/**
 * Who may use the HTTP interface. There is no open mode: without EVENKEEL_TOKEN, a random token is made. Tokens count
 * only in the Authorization header, which a page on another site cannot make a browser send.
 */
export class Access {
  readonly token: string;
  /** The token was made here, so only the sign-in link tells it. */
  readonly generated: boolean;
  readonly #readToken: string | undefined;

  constructor(env: Environment) {
    const given = tokenIn(env, 'EVENKEEL_TOKEN');
    this.token = given ?? randomBytes(24).toString('base64url');
    this.generated = given === undefined;
    this.#readToken = tokenIn(env, 'EVENKEEL_READ_TOKEN');
    if (this.#readToken === this.token) {
      throw new SetupError('EVENKEEL_READ_TOKEN is the same as EVENKEEL_TOKEN, so it could act. Choose another.');
    }
  }

  /** The dashboard's address. It holds only a token that was made here, in the fragment, which no proxy sees. */
  signInLink(url: string): string {
    return this.generated ? `${url}/#token=${this.token}` : `${url}/`;
  }

  rightOf({ headers }: Pick<FastifyRequest, 'headers'>): Right | undefined {
    const shown = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (shown === undefined) return undefined;
    if (sameSecret(shown, this.token)) return 'act';
    return this.#readToken && sameSecret(shown, this.#readToken) ? 'read' : undefined;
  }

  /** Shows for an hour, to any gateway, that its holder had this request's token. It cannot be turned back into it. */
  passFor(request: Pick<FastifyRequest, 'headers'>): string {
    return passOf(this.rightOf(request) === 'act' ? this.token : this.#readToken!, Date.now() + PASS_MS);
  }

  honours(pass: string): boolean {
    const until = Number.parseInt(pass);
    const tokens = [this.token, this.#readToken].filter((token) => token !== undefined);
    return until > Date.now() && tokens.some((token) => sameSecret(pass, passOf(token, until)));
  }

  /** An `onRequest` hook, so that a stranger's body is never read: `{ onRequest: access.require('act') }`. */
  require(needed: Right): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
    return async (request, reply) => {
      const right = this.rightOf(request);
      if (right === 'act' || right === needed) return undefined;
      if (right) return reply.code(403).send({ message: 'This token can look but not act. Use EVENKEEL_TOKEN.' });
      return reply
        .code(401)
        .header('www-authenticate', 'Bearer')
        .send({ message: 'The token is missing or wrong. Send "Authorization: Bearer $EVENKEEL_TOKEN".' });
    };
  }
}

function passOf(token: string, until: number): string {
  return `${until}.${createHmac('sha256', token).update(`pass ${until}`).digest('base64url')}`;
}

function sameSecret(shown: string, secret: string): boolean {
  return timingSafeEqual(hash('sha256', shown, 'buffer'), hash('sha256', secret, 'buffer'));
}

/** Trimmed, as a Secret made from a file often ends in a newline. */
export function tokenIn(env: Environment, variable: string): string | undefined {
  const token = env[variable]?.trim() || undefined;
  if (token === undefined || /^[!-~]+$/.test(token)) return token;
  throw new SetupError(
    `${variable} cannot be sent in a header. Use ASCII with no spaces, as from "openssl rand -hex 24".`,
  );
}
