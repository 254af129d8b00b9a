import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { KeyPair } from '../../toolkit/pki/certificate.ts';
import { AdminClient, servedVersions } from './admin-client.ts';
import { files, kubeconfigText, writeCredentials } from './credentials.ts';
import { apiServerFlags, controllerManagerFlags, etcdFlags } from './flags.ts';
import { type KubectlResult, runKubectl } from './kubectl.ts';
import { onFreePort } from '../../toolkit/programs/ports.ts';
import { Program } from '../../toolkit/programs/program.ts';
import { createScratchFolder } from '../../toolkit/programs/scratch-folder.ts';
import { findTools } from '../../toolkit/programs/tools.ts';

export interface ControlPlaneOptions {
  /** Established by the time the control plane is returned. */
  crds?: object[];
  /** Added after ours, so a flag with one value overrides. Paths must be absolute. */
  apiServerArgs?: string[];
  /** Where to write the admin kubeconfig, replacing any file there. By default it is inside `directory`. */
  kubeconfigPath?: string;
  /** Default true. Without it nothing is garbage collected and no namespace finishes deleting. */
  controllerManager?: boolean;
}

export interface ControlPlane {
  /** The path of a kubeconfig with every permission. */
  readonly kubeconfig: string;
  readonly server: string;
  /** The PEM certificate that verifies `server`. */
  readonly ca: string;
  /** The API server accepts client certificates issued by this CA. */
  readonly clientCa: KeyPair;
  /** A bearer token with every permission. */
  readonly token: string;
  /** A private folder, removed with the control plane. */
  readonly directory: string;
  readonly apiServerPid: number;
  readonly etcdPid: number;
  /** Resolves whatever the exit code. */
  kubectl(args: string[], input?: string): Promise<KubectlResult>;
  /** Creates or updates CRDs, waits until they are served, and has the garbage collector take them up. */
  installCrds(crds: object[]): Promise<void>;
  /** Kills the API server and starts it again, with the same address and data. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

const POLL_MS = 100;

/** A real etcd, kube-apiserver and kube-controller-manager, private to this process and gone when it ends. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { crds = [], apiServerArgs = [], kubeconfigPath, controllerManager: hasControllerManager = true } = options;
  const tools = await findTools(['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl']);
  const folder = await createScratchFolder();
  const directory = folder.path;
  const cleanup = new AsyncDisposableStack();
  cleanup.defer(() => folder.remove());
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= cleanup.disposeAsync());

  function run(tool: keyof typeof tools, args: string[]): Program {
    if (stopped) throw new Error('The control plane has been stopped.');
    const program = new Program(tools[tool], args, { cwd: directory, env: programEnvironment() });
    return cleanup.adopt(program, () => program.stop());
  }

  try {
    const etcd = run('etcd', etcdFlags);
    const credentials = await writeCredentials(directory);
    await etcd.waitUntil(() => etcd.log.includes('ready to serve client requests'), 10);

    async function startApiServer(port: number): Promise<{ program: Program; admin: AdminClient; port: number }> {
      const admin = new AdminClient(`https://127.0.0.1:${port}`, credentials);
      const program = run('kube-apiserver', [...apiServerFlags(port, hasControllerManager), ...apiServerArgs]);
      await program.waitUntil(
        async () => (await admin.answers('/readyz')) && admin.answers('/api/v1/namespaces/default'),
        POLL_MS,
      );
      return { program, admin, port };
    }

    let apiServer = await onFreePort(startApiServer);
    const { admin, port } = apiServer;
    const config = kubeconfigText(admin.server, credentials.ca, { token: credentials.token });
    await writeFile(join(directory, files.kubeconfig), config, { mode: 0o600 });

    let controllerManager: Program | undefined;
    const collected = new Set<string>();
    async function installCrds(crds: object[]): Promise<void> {
      await Promise.all(crds.map((crd) => admin.installCrd(crd)));
      const known = collected.size;
      for (const version of crds.flatMap(servedVersions)) collected.add(version);
      if (!hasControllerManager || (controllerManager && collected.size === known)) return;
      // The garbage collector looks for new kinds at start, and then only every 30 s.
      const previous = controllerManager;
      controllerManager = run('kube-controller-manager', controllerManagerFlags);
      await previous?.stop();
    }

    await installCrds(crds);
    await controllerManager?.waitUntil(
      () => admin.answers('/api/v1/namespaces/default/serviceaccounts/default'),
      POLL_MS,
    );
    if (kubeconfigPath) await exportKubeconfig(resolve(kubeconfigPath), config, cleanup);

    return {
      kubeconfig: resolve(kubeconfigPath ?? join(directory, files.kubeconfig)),
      server: admin.server,
      ca: credentials.ca.cert,
      clientCa: credentials.ca,
      token: credentials.token,
      directory,
      etcdPid: etcd.pid,
      get apiServerPid() {
        return apiServer.program.pid;
      },
      kubectl: (args, input) => runKubectl(tools.kubectl, directory, args, input),
      installCrds,
      async restartApiServer() {
        await apiServer.program.stop();
        apiServer = await startApiServer(port);
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function programEnvironment(): NodeJS.ProcessEnv {
  // etcd takes these as flags, and they are meant for some other etcd.
  const etcdSettings = Object.keys(process.env).filter((name) => /^ETCD_(?!UNSUPPORTED_ARCH)/.test(name));
  return {
    ...Object.fromEntries(etcdSettings.map((name) => [name, undefined])),
    // Collecting garbage less often saves start-up CPU; the limit bounds what that costs in memory.
    GOGC: '400',
    GOMEMLIMIT: String(Math.max(2 ** 31, Math.floor(totalmem() / 4))),
  };
}

async function exportKubeconfig(path: string, config: string, cleanup: AsyncDisposableStack): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  // Writing over an existing file would keep its permissions, or follow a link to somebody's real kubeconfig.
  await rm(path, { force: true });
  await writeFile(path, config, { mode: 0o600 });
  cleanup.defer(async () => {
    // A later sandbox may have taken the path over.
    if (existsSync(path) && (await readFile(path, 'utf8')) === config) await rm(path);
  });
}
