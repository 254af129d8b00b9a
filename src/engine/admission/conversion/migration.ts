import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { KubeClient } from '../../../kube/client.ts';
import { listWithin } from '../../../kube/reading.ts';
import { digest } from '../../../model/resource/digest.ts';
import { hasStatus, ifAbsent, messageOf } from '../../../model/resource/errors.ts';
import { defineKind, type Kind } from '../../../model/resource/kind.ts';
import { keyOf, type ObjectName } from '../../../model/resource/object.ts';
import { type CrdRegistration, staleVersionsOf, storageOf, type StoredCrd } from './crd-registration.ts';
import { movedEntries } from './managed-fields.ts';

/** On the CRD, where every gateway and `kubectl` can read it. */
const PROGRESS_ANNOTATION = 'evenkeel.dev/migration';

const progressSchema = z.object({
  /** The storage version, the versions that are not served, and a digest of the namespaces if the install is limited to some. */
  goal: z.string(),
  /** Of the CRD, when the goal was last seen to hold. */
  generation: z.number(),
  /** The gateway that does the work. It writes at every check, and another takes over when it stops doing so. */
  by: z.string(),
  beat: z.number(),
  /** Objects are rewritten in the order of their keys, and all up to this one have been. */
  after: z.string(),
  done: z.number(),
  total: z.number().optional(),
  finished: z.boolean().optional(),
  problem: z.string().optional(),
});
type Progress = z.output<typeof progressSchema>;

/** This gateway's work on one goal. */
interface Pass {
  progress: Progress;
  checks: number;
  stop: AbortController;
  working: boolean;
  names?: ObjectName[];
}

/** A write that began before the CRD changed can still store the old version. It lasts 34 s at most, and a check 5 s. */
const CHECKS_TO_SETTLE = 7;
const CHECKS_TO_TAKE_OVER = 3;
/** Few enough that users and handlers go first. */
const WRITES_AT_ONCE = 4;
const CONFLICT_ATTEMPTS = 5;

export interface MigrationOptions {
  kube: KubeClient;
  namespaces: readonly string[] | undefined;
  log: Logger;
}

/** Rewrites one resource's objects in the CRD's storage version, and then strikes the other versions from its status. */
export class Migration {
  readonly #registration: CrdRegistration;
  readonly #options: MigrationOptions;
  readonly #id = randomBytes(6).toString('hex');
  #pass: Pass | undefined;
  #heard = { text: '', checks: 0 };

  constructor(registration: CrdRegistration, options: MigrationOptions) {
    this.#registration = registration;
    this.#options = options;
  }

  /** What `evenkeel status` says of it, while it is under way. */
  get notice(): { severity: 'warning' | 'error'; message: string } | undefined {
    const { crd, resource } = this.#registration;
    if (!crd) return undefined;
    const [goal, progress] = [goalOf(crd, this.#options.namespaces), progressOf(crd)];
    if (!isDue(crd, goal, progress)) return undefined;
    const { done, total, problem, finished } = progress?.goal === goal ? progress : ({} as Partial<Progress>);
    const count = total === undefined ? 'about to start' : `${done} of ${total} objects done`;
    const limited = finished && this.#options.namespaces && ' Other namespaces may hold more, so storedVersions stays.';
    const message = `${resource.kind} is being migrated to ${storageOf(crd)}: ${count}.${limited || ''}`;
    return problem ? { severity: 'error', message: `${message} ${problem}` } : { severity: 'warning', message };
  }

  /** Call it at each check, after the CRD has been read. The rewriting goes on between checks. */
  async advance(): Promise<void> {
    const { crd } = this.#registration;
    if (!crd) return this.stop();
    const [goal, stored] = [goalOf(crd, this.#options.namespaces), progressOf(crd)];
    if (!isDue(crd, goal, stored)) {
      this.stop();
      // After a rollback, clients can undo what was done, so the same goal must start afresh.
      if (stored && stored.goal !== goal)
        await this.#registration.patch({ metadata: { annotations: { [PROGRESS_ANNOTATION]: null } } });
      return;
    }
    const generation = crd.metadata.generation!;
    // After two changes, the storage version may have been another in between.
    const holds = stored?.goal === goal && [generation, generation - 1].includes(stored.generation);
    if (holds && stored.finished && this.#options.namespaces) return this.stop();
    if (!holds || stored.by !== this.#id) this.stop();
    if (holds && stored.by !== this.#id && !this.#hasFallenSilent(stored)) return;

    const start = holds ? stored : { goal, generation, by: this.#id, beat: 0, after: '', done: 0 };
    const pass = (this.#pass ??= {
      progress: { ...start, finished: false },
      checks: start.total === undefined ? 0 : CHECKS_TO_SETTLE,
      stop: new AbortController(),
      working: false,
    });
    const progress = { ...pass.progress, generation, by: this.#id, beat: (stored?.beat ?? 0) + 1 };
    const stale = staleVersionsOf(crd);
    if (progress.finished && stale.length > 0 && !this.#options.namespaces) {
      await this.#registration.patch({ status: { storedVersions: [storageOf(crd)] } });
      this.#options.log.info(`Every ${this.#registration.resource.kind} is now stored in ${storageOf(crd)}`);
    }
    await this.#registration.patch({ metadata: { annotations: { [PROGRESS_ANNOTATION]: JSON.stringify(progress) } } });
    if (progress.finished || pass.working || pass.checks++ < CHECKS_TO_SETTLE) return;
    pass.working = true;
    void this.#rewriteAll(crd, pass).finally(() => (pass.working = false));
  }

  stop(): void {
    this.#pass?.stop.abort();
    this.#pass = undefined;
  }

  #hasFallenSilent({ by, beat }: Progress): boolean {
    const text = `${by} ${beat}`;
    this.#heard = { text, checks: text === this.#heard.text ? this.#heard.checks + 1 : 0 };
    return this.#heard.checks >= CHECKS_TO_TAKE_OVER;
  }

  /** An object that fails holds the mark back, and the next check starts again from there. */
  async #rewriteAll(crd: StoredCrd, pass: Pass): Promise<void> {
    const [{ progress }, { signal }] = [pass, pass.stop];
    const { namespaces, log } = this.#options;
    const { group, kind: name, plural, scope } = this.#registration.resource;
    const kind = defineKind({ apiVersion: `${group}/${storageOf(crd)}`, kind: name, plural, scope });
    const kube = this.#options.kube.with({ guard: { signal } });
    const unserved = unservedOf(crd).map((version) => `${group}/${version}`);
    try {
      // A list converts every object that is still in another version, so a retry does without a second one.
      if (!pass.names) {
        const listed = await listWithin(kube, namespaces, kind, { metadataOnly: true });
        pass.names = listed
          .map(({ metadata }) => ({ name: metadata.name, namespace: metadata.namespace }))
          .toSorted((one, other) => (keyOf(one) < keyOf(other) ? -1 : 1));
        log.info(`Migrating every ${name} to ${storageOf(crd)}`);
      }
      const due = pass.names.filter((each) => keyOf(each) > progress.after);
      progress.total = progress.done + due.length;
      for (let index = 0; index < due.length; index += WRITES_AT_ONCE) {
        const batch = due.slice(index, index + WRITES_AT_ONCE);
        await Promise.all(batch.map((each) => rewrite(kube, kind, each, unserved).catch(ifAbsent)));
        Object.assign(progress, {
          after: keyOf(batch.at(-1)!),
          done: progress.done + batch.length,
          problem: undefined,
        });
      }
      Object.assign(progress, { finished: true, problem: undefined });
    } catch (error) {
      if (signal.aborted) return;
      const problem = messageOf(error).slice(0, 1000);
      if (problem !== progress.problem) log.error(`Cannot migrate ${name} to ${storageOf(crd)}, retrying. ${problem}`);
      progress.problem = problem;
    }
  }
}

/**
 * The API server stores an object anew if its stored form would differ, even for a patch that changes nothing. Such a patch
 * can undo nobody's edit, and no admission webhook reviews one of the status.
 */
async function rewrite(
  kube: KubeClient,
  kind: Kind,
  name: ObjectName,
  unserved: readonly string[],
  attempt = 1,
): Promise<void> {
  const { metadata } = await kube.patch(kind, name, {}, 'status');
  const managedFields = movedEntries(metadata.managedFields, unserved, kind.apiVersion);
  if (!managedFields) return;
  try {
    await kube.patch(kind, name, { metadata: { managedFields, resourceVersion: metadata.resourceVersion } });
  } catch (error) {
    if (!hasStatus(error, 409) || attempt === CONFLICT_ATTEMPTS) throw error;
    await rewrite(kube, kind, name, unserved, attempt + 1);
  }
}

function unservedOf({ spec }: StoredCrd): string[] {
  return spec.versions.filter(({ served }) => !served).map(({ name }) => name);
}

function goalOf(crd: StoredCrd, namespaces: readonly string[] | undefined): string {
  return [storageOf(crd), ...unservedOf(crd), ...(namespaces ? [digest(namespaces.toSorted().join())] : [])].join(' ');
}

function isDue(crd: StoredCrd, goal: string, progress: Progress | undefined): boolean {
  if (staleVersionsOf(crd).length > 0) return true;
  if (progress?.goal === goal) return !progress.finished;
  return unservedOf(crd).length > 0;
}

function progressOf({ metadata }: StoredCrd): Progress | undefined {
  try {
    return progressSchema.parse(JSON.parse(metadata.annotations![PROGRESS_ANNOTATION]!));
  } catch {
    // Without a readable record, the migration starts from the beginning.
    return undefined;
  }
}
