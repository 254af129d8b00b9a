import { Command, InvalidArgumentError, Option } from 'commander';
import type { ControllerView, ObjectList, Overview } from '../engine/http/api/schemas.ts';
import { MAY_TAKE_EFFECT, objectPath, shortKind, unlistedText } from '../engine/http/api/wording.ts';
import { tokenIn } from '../engine/http/auth.ts';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { keyOf, parseKey } from '../model/resource/object.ts';
import { inert } from './inert.ts';

export interface ClientFlags {
  url: URL;
  output: 'text' | 'json';
  namespace?: string;
}

/** A path below `/api`, and what to call the thing there. */
export interface Target {
  path: string;
  label: string;
}

/** The gateway's own answer, as against a failure to reach one. */
export class GatewayRefusal extends SetupError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const PATIENCE_MS = 30_000;
const MARGIN = '    | ';
const DEFAULT_URL = 'http://127.0.0.1:8080';

/** A command that talks to a gateway. */
export function clientCommand(name: string, description: string, examples: string[]): Command {
  const url = new Option('--url <url>', "the gateway's address, or the sign-in link that it printed")
    .env('EVENKEEL_URL')
    .argParser(parseUrl)
    .default(new URL(DEFAULT_URL), DEFAULT_URL);
  return new Command(name)
    .description(description)
    .addOption(url)
    .addOption(new Option('-o, --output <format>').choices(['text', 'json']).default('text'))
    .addHelpText(
      'after',
      `\nThe token comes from a sign-in link, else EVENKEEL_TOKEN, else EVENKEEL_READ_TOKEN.\n\nExamples:\n  ${examples.join('\n  ')}`,
    );
}

export function objectNamespaceOption(): Option {
  return new Option('-n, --namespace <name>', 'needed only if the name is in more than one');
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new InvalidArgumentError('Write it as http://HOST:PORT.');
}

export class GatewayClient {
  readonly #flags: ClientFlags;
  readonly #base: string;
  readonly #token: string;

  constructor(flags: ClientFlags) {
    const { origin, pathname, hash } = flags.url;
    const token =
      new URLSearchParams(hash.slice(1)).get('token') ??
      tokenIn(process.env, 'EVENKEEL_TOKEN') ??
      tokenIn(process.env, 'EVENKEEL_READ_TOKEN');
    if (!token) throw new SetupError("No token. Set EVENKEEL_TOKEN, or give the gateway's sign-in link as --url.");
    this.#flags = flags;
    this.#base = origin + pathname.replace(/\/$/, '');
    this.#token = token;
  }

  async request<Reply>(method: 'GET' | 'POST', path: string): Promise<Reply> {
    const headers = { authorization: `Bearer ${this.#token}` };
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const reply = await fetch(`${this.#base}/api${path}`, { method, headers, signal }).catch((error: Error) => {
      const cause = messageOf(error.cause ?? error);
      // An action follows a read that found the gateway, so the address is right and the request may have arrived.
      const advice = method === 'POST' ? MAY_TAKE_EFFECT : 'Give its address with --url.';
      throw new SetupError(`No gateway answers at ${this.#base} (${cause}). ${advice}`);
    });
    const body = (await reply.json().catch(() => undefined)) as { message?: string } | undefined;
    if (reply.ok && body) return body as Reply;
    if (reply.status === 401) throw new SetupError('The gateway refused the token. Check EVENKEEL_TOKEN.');
    if (body?.message && !body.message.startsWith('Route ')) throw new GatewayRefusal(reply.status, body.message);
    throw new SetupError(`${this.#base} answered ${reply.status}, and is not a gateway. Check --url.`);
  }

  overview(): Promise<Overview> {
    return this.request('GET', '/overview');
  }

  /** By its name, or by its kind as kubectl takes it: singular or plural, in any case, with or without the group. */
  async controller(given: string): Promise<ControllerView> {
    const { controllers } = await this.overview();
    const wanted = given.toLowerCase();
    const named = controllers.filter(({ name }) => name === wanted);
    const matches = named.length > 0 ? named : controllers.filter((controller) => namesOf(controller).includes(wanted));
    if (matches.length === 1) return matches[0]!;
    const choices = (matches.length > 0 ? matches : controllers).map(({ name }) => name).join(', ');
    const problem = matches.length > 0 ? 'More than one controller' : 'No controller of this gateway';
    throw new SetupError(`${problem} goes by "${given}". Name one of: ${choices}.`);
  }

  /** From `KIND/NAME` or `KIND/NAMESPACE/NAME`. */
  async object(given: string): Promise<Target> {
    const [, kind, key] = /^([^/]+)\/((?:[^/]+\/)?[^/]+)$/.exec(given) ?? [];
    if (!kind || !key) throw new SetupError(`"${given}" names no object. Write it as KIND/NAME, such as zone/shop.`);
    const controller = await this.controller(kind);
    const { name, namespace = this.#flags.namespace } = parseKey(key);
    const query = { controller: controller.name, name, ...(controller.namespaced && namespace && { namespace }) };
    const { objects, unlisted } = await this.request<ObjectList>(
      'GET',
      `/objects?${new URLSearchParams(query).toString()}`,
    );
    const [found, other] = objects;
    const kindName = shortKind(controller.kind);
    if (!found && unlisted) throw new SetupError(unlistedText(unlisted));
    if (!found) throw new SetupError(`The gateway sees no ${kindName} ${keyOf(query)}.`);
    if (!other) return { path: objectPath(found), label: `${kindName} ${keyOf(found)}` };
    const places = objects.map((object) => object.namespace).join(', ');
    throw new SetupError(`More than one namespace has a ${kindName} ${name}. Choose with -n: ${places}.`);
  }

  print<Reply>(reply: Reply, lines: (reply: Reply) => string[]): void {
    console.log(
      this.#flags.output === 'json'
        ? JSON.stringify(reply, null, 2)
        : lines(reply)
            .map((line) => inert(line, MARGIN))
            .join('\n'),
    );
  }
}

function namesOf({ kind, plural }: ControllerView): string[] {
  const group = kind.slice(shortKind(kind).length);
  return [shortKind(kind), kind, plural, plural + group].map((name) => name.toLowerCase());
}

/** As kubectl prints them. */
export function columns(rows: (string | number)[][]): string[] {
  const widths = rows[0]!.map((_, index) => Math.max(...rows.map((row) => String(row[index]).length)));
  return rows.map((row) =>
    row
      .map((cell, index) => String(cell).padEnd(widths[index]!))
      .join('   ')
      .trimEnd(),
  );
}
