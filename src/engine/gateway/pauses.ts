import type { Logger } from 'pino';
import type { KubeClient } from '../../kube/client.ts';
import { listAndWatch, type WatchState } from '../../kube/list-watch.ts';
import type { PauseState } from '../../queue/records.ts';
import { ConfigMap } from '../../model/resource/builtin.ts';
import { ifAbsent } from '../../model/resource/errors.ts';
import type { ObjectOf } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { PAUSES_CONFIG_MAP } from '../../model/resource/ownership.ts';

export interface PausesOptions {
  kube: KubeClient;
  /** Where the ConfigMap is. */
  namespace: string;
  /** The Redis prefix, which tells installs apart. */
  prefix: string;
  log: Logger;
}

/** Which controllers are paused. A ConfigMap says so, with a key `PREFIX.CONTROLLER`, because Redis may be wiped. */
export class Pauses {
  state: WatchState = { phase: 'listing' };
  readonly #options: PausesOptions;
  readonly #known = Promise.withResolvers<void>();
  #record: { data: Record<string, string> | undefined; version: string } | undefined;

  constructor(options: PausesOptions) {
    this.#options = options;
  }

  /** Resolves once the record has been read, or refused. Nothing may be queued before. */
  get known(): Promise<void> {
    return this.#known.promise;
  }

  get isKnown(): boolean {
    return this.#record !== undefined || this.state.phase === 'forbidden';
  }

  stateOf(controller: string): PauseState | undefined {
    const record = this.#record;
    return record && { paused: record.data?.[this.#keyOf(controller)] === 'true', version: record.version };
  }

  watch(signal: AbortSignal): Promise<void> {
    const { kube, namespace } = this.#options;
    return listAndWatch(
      kube,
      ConfigMap,
      { namespace, fields: { 'metadata.name': PAUSES_CONFIG_MAP } },
      {
        replace: async (pages) => {
          const listed = await Array.fromAsync(pages);
          const [stored] = listed.flatMap(({ items }) => items) as ObjectOf<typeof ConfigMap>[];
          this.#record = { data: stored?.data, version: listed[0]!.resourceVersion };
          this.#known.resolve();
        },
        change: ({ data, metadata }: ObjectOf<typeof ConfigMap>, deleted) => {
          this.#record = { data: deleted ? undefined : data, version: metadata.resourceVersion };
        },
        state: (state) => this.#enter(state),
      },
      signal,
    );
  }

  async set(controller: string, paused: boolean): Promise<PauseState> {
    const { kube, namespace } = this.#options;
    const metadata = { name: PAUSES_CONFIG_MAP, namespace };
    const patch = { data: { [this.#keyOf(controller)]: paused ? 'true' : null } };
    const stored: KubeObject =
      (await kube.patch(ConfigMap, metadata, patch).catch(ifAbsent)) ??
      (await kube.apply(ConfigMap, { metadata }).then(() => kube.patch(ConfigMap, metadata, patch)));
    return { paused, version: stored.metadata.resourceVersion };
  }

  #keyOf(controller: string): string {
    return `${this.#options.prefix}.${controller}`;
  }

  #enter(state: WatchState): void {
    const { namespace, log } = this.#options;
    if (state.phase === 'forbidden') this.#known.resolve();
    if ('problem' in state && state.phase !== this.state.phase) {
      log.warn(`Cannot read the paused controllers from ConfigMap ${namespace}/${PAUSES_CONFIG_MAP}. ${state.problem}`);
    }
    this.state = state;
  }
}
