import type { Logger } from 'pino';
import type { ListOptions, Reader, Target } from '../../model/controller/context.ts';
import { type Controller, declaredKinds, requireDeclared } from '../../model/controller/controller.ts';
import { readView } from '../../model/controller/selection.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isInView, listedNamespace, listView, locate } from '../../kube/reading.ts';
import { framesOf, messageOf, ReconcileError } from '../../model/resource/errors.ts';
import type { Kind, ObjectOf } from '../../model/resource/kind.ts';
import { Masker } from '../../toolkit/masking/masker.ts';
import { validated, validatedList } from '../../model/resource/validate.ts';

/** What all of a gateway's calls to one controller's code share. */
export interface CallEnvironment {
  readonly controller: Controller;
  readonly settings: unknown;
  readonly kube: KubeClient;
  readonly namespaces: readonly string[] | undefined;
  readonly log: Logger;
  /** What the controller's start hook has seen. */
  readonly masker?: Masker | undefined;
  /** The handlers' clock. Default: the real one. */
  readonly now?: (() => number) | undefined;
}

/** One call to an author's function in the gateway, and its `ctx`. Most use little of it, so its parts are made on demand. */
export class HandlerCall implements Reader {
  readonly #environment: CallEnvironment;
  readonly #home: string | undefined;
  #masker: Masker | undefined;
  #deadline: AbortController | undefined;
  #log: Logger | undefined;
  #sawSecret = false;

  /** `home` is the namespace that reads default to. */
  constructor(environment: CallEnvironment, home: string | undefined) {
    this.#environment = environment;
    this.#home = home;
  }

  get settings(): unknown {
    return this.#environment.settings;
  }

  get signal(): AbortSignal {
    return (this.#deadline ??= new AbortController()).signal;
  }

  get masker(): Masker {
    return (this.#masker ??= new Masker(this.#environment.masker));
  }

  get log(): Logger {
    const { log, controller } = this.#environment;
    return (this.#log ??= this.masker.logger(log, { controller: controller.name }));
  }

  get = async <K extends Kind>(kind: K, target: Target): Promise<ObjectOf<K> | undefined> => {
    const kube = this.#clientFor(kind);
    const object = await kube.get(kind, await locate(kube, kind, target, this.#home));
    this.saw(kind, object);
    const view = readView(this.#environment.controller, kind);
    return object && (await isInView(kube, kind, object, view)) ? validated(kind, object) : undefined;
  };

  list = async <K extends Kind>(kind: K, options: ListOptions = {}): Promise<ObjectOf<K>[]> => {
    const { labels, fields, onInvalid } = options;
    const kube = this.#clientFor(kind);
    const namespace = await listedNamespace(kube, kind, options.namespace ?? this.#home);
    const { controller, namespaces } = this.#environment;
    const objects = await listView(kube, namespaces, kind, { namespace, labels, fields }, readView(controller, kind));
    for (const object of objects) this.saw(kind, object);
    return validatedList(kind, objects, onInvalid);
  };

  serves = async (kind: Kind): Promise<boolean> =>
    (await this.#environment.kube.resolve(kind, { fresh: true })) !== undefined;

  now = (): Date => new Date((this.#environment.now ?? Date.now)());
  mask = (value: string): void => this.masker.add(value);
  unmask = (value: string): void => this.masker.allow(value);

  saw(kind: Pick<Kind, 'id'>, object: object | null | undefined): void {
    if (!object || kind.id !== 'Secret') return;
    this.#sawSecret = true;
    this.masker.addSecret(object);
  }

  masked(text: string): string {
    return this.masker.text(text);
  }

  /** Rejects, and aborts `signal`, if `handler` has not ended in time. */
  async within<T>(deadlineMs: number, handler: () => T | Promise<T>): Promise<T> {
    const result = handler();
    if (!(result instanceof Promise)) return result;
    const overrun = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      const error = new ReconcileError({ reason: 'Timeout', message: `It took more than ${deadlineMs} ms` });
      overrun.reject(error);
      (this.#deadline ??= new AbortController()).abort(error);
    }, deadlineMs);
    return Promise.race([result, overrun.promise]).finally(() => clearTimeout(timer));
  }

  /** Logs what `what` threw, and returns the sentence that the caller may see. */
  failure(what: string, error: unknown): string {
    const meant = error instanceof ReconcileError;
    // Errors such as those of JSON.parse quote a part of their input, which no mask would recognise.
    const detail = this.#sawSecret && !meant ? 'Its error is withheld, as it may quote a Secret' : messageOf(error);
    const message = this.masked(`${what} of controller ${this.#environment.controller.name} failed. ${detail}`);
    this.log.error({ stack: meant ? undefined : framesOf(error) }, message);
    return message.replaceAll(/\n +at .*/g, '');
  }

  #clientFor(kind: Kind): KubeClient {
    const { controller, kube } = this.#environment;
    requireDeclared(controller, kind, declaredKinds(controller), 'peeks');
    return kube.with({ guard: { signal: this.signal } });
  }
}
