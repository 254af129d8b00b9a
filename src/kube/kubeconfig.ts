import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, resolve, sep } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { z } from 'zod';
import { describeIssues, messageOf, SetupError } from '../model/resource/errors.ts';
import { isRecord } from '../model/resource/object.ts';
import { proxyFor } from '../toolkit/outbound/proxy.ts';
import { parseYaml } from '../toolkit/yaml.ts';
import type { ExecPlugin } from './exec-plugin.ts';
import { impersonationFields, impersonationHeaders } from './impersonation.ts';

export interface Kubeconfig {
  /** All that client-node handles as kubectl does. The other fields hold the rest. */
  config: KubeConfig;
  plugin?: ExecPlugin | undefined;
  impersonation?: Record<string, string[]>;
  proxy?: string | undefined;
}

const fileSchema = z.object({
  'current-context': z.string().nullish(),
  contexts: z
    .array(z.object({ name: z.string(), context: z.looseObject({ cluster: z.string(), user: z.string().optional() }) }))
    .nullish(),
  clusters: z.array(z.object({ name: z.string(), cluster: z.looseObject({ server: z.string() }) })).nullish(),
  users: z.array(z.object({ name: z.string(), user: z.looseObject(impersonationFields).nullish() })).nullish(),
});
type File = z.output<typeof fileSchema>;

const PATH_KEYS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];
/** kubectl runs no exec plugin for a user who has one of these. */
const OWN_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

/**
 * The current context of the files in `paths` (as in KUBECONFIG), or the pod's service account. The files are merged
 * here because client-node refuses repeated names, where kubectl takes the first, and ignores `tokenFile`.
 */
export async function loadKubeconfig(paths: string | undefined): Promise<Kubeconfig> {
  const config = new KubeConfig();
  if (!paths) {
    if (!process.env.KUBERNETES_SERVICE_HOST) {
      throw new SetupError('No cluster to connect to. Set KUBECONFIG to a kubeconfig file, such as ~/.kube/config.');
    }
    config.loadFromCluster();
    // A pod's HTTPS_PROXY is for the outside world, from which the cluster's own Service cannot be reached.
    return { config };
  }

  const present = paths.split(delimiter).filter((path) => existsSync(path));
  if (present.length === 0) throw new SetupError(`KUBECONFIG names ${paths}, which does not exist. Correct the path.`);
  const files = await Promise.all(present.map(readKubeconfig));
  const named = <Entry extends { name: string }>(
    what: string,
    name: string,
    of: (file: File) => Entry[] | null | undefined,
  ): Entry => {
    const entry = files.flatMap((file) => of(file) ?? []).find((candidate) => candidate.name === name);
    if (entry) return entry;
    throw new SetupError(`The kubeconfig ${paths} has no ${what} "${name}". Check it with "kubectl config view".`);
  };

  const current = files.map((file) => file['current-context']).find(Boolean);
  if (!current) {
    throw new SetupError(`The kubeconfig ${paths} has no current context. Set one with "kubectl config use-context".`);
  }
  const { context } = named('context', current, (file) => file.contexts);
  const cluster = named('cluster', context.cluster, (file) => file.clusters);
  const protocol = URL.parse(cluster.cluster.server)?.protocol;
  if (protocol !== 'https:' && protocol !== 'http:') {
    throw new SetupError(`The kubeconfig ${paths} has a server that is not a URL. Write it as https://HOST:PORT.`);
  }
  const identity = (context.user ? named('user', context.user, (file) => file.users).user : undefined) ?? {};
  // As with kubectl, no credential is sent in the clear.
  const user: typeof identity = protocol === 'https:' ? identity : {};
  const exec = OWN_CREDENTIALS.some((key) => user[key]) ? undefined : user.exec;
  if (user.tokenFile) {
    Object.assign(user, {
      token: undefined,
      'auth-provider': { name: 'tokenFile', config: { tokenFile: user.tokenFile } },
    });
  }
  config.loadFromString(
    JSON.stringify({
      'current-context': current,
      contexts: [{ name: current, context: { cluster: cluster.name, user: 'user' } }],
      clusters: [cluster],
      users: [{ name: 'user', user: { ...user, exec: undefined, as: undefined } }],
    }),
  );
  const { server, proxyUrl } = config.getCurrentCluster()!;
  return {
    config,
    plugin: exec ? new (await import('./exec-plugin.ts')).ExecPlugin(exec, cluster.cluster) : undefined,
    impersonation: impersonationHeaders(identity),
    proxy: proxyUrl?.length ? proxyUrl : proxyFor(new URL(server), process.env),
  };
}

async function readKubeconfig(path: string): Promise<File> {
  let file: File;
  try {
    const [document = {}] = await parseYaml(readFileSync(path, 'utf8'));
    file = fileSchema.parse(document);
  } catch (error) {
    const cause = error instanceof z.ZodError ? describeIssues(error) : messageOf(error);
    throw new SetupError(`${path} is not a usable kubeconfig: ${cause}. Check it with "kubectl config view".`);
  }
  const entries = [
    ...(file.clusters ?? []).map((entry) => entry.cluster),
    ...(file.users ?? []).map((entry) => entry.user),
  ];
  for (const entry of entries) {
    for (const key of PATH_KEYS) {
      if (entry?.[key] && typeof entry[key] === 'string') entry[key] = resolve(dirname(path), entry[key]);
    }
    // A bare name is looked up in PATH.
    const exec = entry?.exec;
    if (isRecord(exec) && typeof exec.command === 'string' && exec.command.includes(sep)) {
      exec.command = resolve(dirname(path), exec.command);
    }
  }
  return file;
}
