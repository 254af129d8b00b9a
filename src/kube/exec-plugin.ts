import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { z } from 'zod';
import { describeIssues, messageOf, SetupError } from '../model/resource/errors.ts';

const execSchema = z.object({
  apiVersion: z.string().default('client.authentication.k8s.io/v1beta1'),
  command: z.string().min(1),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

const statusSchema = z
  .object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  })
  .refine(({ token, clientCertificateData: cert, clientKeyData: key }) => (cert ? key : token && !key));
type Status = z.output<typeof statusSchema>;

/** What a plugin is told of its cluster, besides the CA and its own extension. */
const CLUSTER_FIELDS = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
const EXTENSION = 'client.authentication.k8s.io/exec';

/**
 * A kubeconfig's `exec` command, run as kubectl runs it. client-node would hide its prompts, keep the terminal from it,
 * and tell it nothing.
 */
export class ExecPlugin {
  readonly name: string;
  readonly #exec: z.output<typeof execSchema>;
  readonly #cluster: Record<string, unknown>;
  #status: Status | undefined;

  constructor(exec: unknown, cluster: Record<string, unknown>) {
    const { data, error } = execSchema.safeParse(exec);
    if (error) throw new SetupError(`The kubeconfig's "exec" is not usable: ${describeIssues(error)}.`);
    this.name = basename(data.command);
    this.#exec = data;
    this.#cluster = cluster;
  }

  /** The plugin runs only if its last answer has expired. `signal` ends it. */
  async credential(signal: AbortSignal): Promise<Status> {
    const expiry = this.#status?.expirationTimestamp;
    if (this.#status && (!expiry || Date.parse(expiry) > Date.now())) return this.#status;
    const output = await this.#run(signal);
    try {
      return (this.#status = statusSchema.parse((JSON.parse(output) as { status: unknown }).status));
    } catch {
      // The parser's message would quote the output, which may hold a token.
      throw new Error(`the exec plugin ${this.name} printed no ExecCredential with a token, or a certificate and key`);
    }
  }

  forget(): void {
    this.#status = undefined;
  }

  async #run(signal: AbortSignal): Promise<string> {
    const { apiVersion, command, args, env, installHint, provideClusterInfo, interactiveMode } = this.#exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) {
      throw new Error(`the exec plugin ${this.name} needs a terminal, as its interactiveMode is Always`);
    }
    const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(this.#cluster) : undefined };
    const child = spawn(command, args ?? [], {
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal,
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
    await once(child, 'close').catch((error: unknown) => {
      // A process that the plugin started may hold the pipe open, which would keep this one from ending.
      child.stdout.destroy();
      const hint = installHint ? `. ${installHint.trim().replace(/\.$/, '')}` : '';
      throw new Error(`the exec plugin ${this.name} cannot be run: ${messageOf(error)}${hint}`, { cause: error });
    });
    if (child.exitCode === 0) return output;
    throw new Error(`the exec plugin ${this.name} ended with ${child.exitCode ?? child.signalCode}`);
  }
}

function clusterInfo(cluster: Record<string, unknown>): object {
  const caFile = cluster['certificate-authority'] as string | undefined;
  const extensions = cluster.extensions as { name: string; extension: unknown }[] | undefined;
  return {
    ...Object.fromEntries(CLUSTER_FIELDS.map((field) => [field, cluster[field]])),
    'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : cluster['certificate-authority-data'],
    config: extensions?.find(({ name }) => name === EXTENSION)?.extension,
  };
}
