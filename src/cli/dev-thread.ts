// The entry of the thread in which `evenkeel dev` runs one version of the controllers.
import { parentPort } from 'node:worker_threads';
import { settingsOf } from '../model/controller/settings.ts';
import type { Launch, LogEntry, Order, Replies, Report, WarmUp } from './dev/messages.ts';
import { crdsOf } from '../engine/manifests/crds.ts';
import { SetupError } from '../model/resource/errors.ts';
import { parseJson } from '../model/resource/json.ts';
import { createInternalEngine } from '../engine/create-engine.ts';
import type { Engine } from '../engine/engine.ts';
import { createLogger } from '../engine/logger.ts';
import { type LoadedCode, loadControllers } from './load.ts';

const HOST = '127.0.0.1';

let code: LoadedCode;
let engine: Engine | undefined;

function tell(report: Report): void {
  parentPort!.postMessage(report);
}

async function start({ env, redis, ports, anyPort, revision }: Launch): Promise<Replies['start']> {
  Object.assign(process.env, env);
  // The worker logs how a run ended just before `onRun`, and only that entry has the message of a failure.
  let failure: LogEntry | undefined;
  const write = (line: string): void => {
    const entry = parseJson(line) as LogEntry;
    if ('result' in entry && 'causes' in entry) failure = entry.level === 'info' ? undefined : entry;
    else if (entry.level !== 'info' || 'controller' in entry) tell({ type: 'log', entry });
  };
  engine = createInternalEngine({
    controllers: code.controllers,
    codeVersion: `${code.codeVersion}-${revision}`,
    kubeconfig: env.KUBECONFIG,
    redis,
    webhooks: {
      // One name for every version of the code, so that each replaces the webhooks of the last.
      name: 'dev.webhooks.evenkeel.dev',
      url: `https://${HOST}:${ports.webhook}`,
    },
    shutdownGrace: 0,
    log: await createLogger({ destination: { write } }),
    onRun({ controller, key, record }) {
      tell({ type: 'run', kind: controller.resource.kind, key, record, failure });
      failure = undefined;
    },
  });
  const serving = engine.serve({ host: HOST, port: ports.http }, { orAnyPort: anyPort });
  const [url] = await Promise.all([serving, engine.start()]);
  const portOf = (address: string): number => Number(new URL(address).port);
  const endpoint = engine.admission!.install.endpoint as { url: string };
  return { url, ports: { http: portOf(url), webhook: portOf(endpoint.url) } };
}

async function obey(order: Order): Promise<Replies[Order['type']]> {
  switch (order.type) {
    case 'load':
      code = await loadControllers(order.names, (path) => tell({ type: 'import', path }));
      return { crds: crdsOf(code.controllers) };
    case 'check':
      for (const controller of code.controllers) settingsOf(controller, { ...process.env, ...order.env });
      return undefined;
    case 'start':
      return start(order);
    case 'stop':
      await engine?.stop();
      return undefined;
  }
}

parentPort!.on('message', (order: Order | WarmUp) => {
  if (order.type === 'warmUp') {
    void import('../engine/admission/admission.ts');
    void import('../engine/http/routes.ts');
    return;
  }
  obey(order).then(
    (value) => tell({ type: 'reply', value }),
    (error: unknown) => {
      if (!(error instanceof SetupError)) throw error;
      tell({ type: 'refusal', message: error.message });
    },
  );
});
