// How a delete was meant: with the owner's children, or with `--cascade=orphan`.
//
// Kubernetes records an orphaning delete only in the `orphan` finalizer, which its garbage collector removes within
// milliseconds. Before it does, the collector takes the owner's reference off every dependent. So the owner gets one
// small dependent, the witness, and a witness that still has its reference proves that nothing was orphaned.
import type { Cascade } from '../../model/controller/context.ts';
import { ONLY_IF_ABSENT } from '../../kube/apply-over.ts';
import type { Summary } from '../../queue/records.ts';
import { digest } from '../../model/resource/digest.ts';
import { ifAbsent } from '../../model/resource/errors.ts';
import { refOf } from '../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../model/resource/object.ts';
import { OWNER_UID_LABEL, WITNESS_FINALIZER, WITNESS_KIND } from '../../model/resource/ownership.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';
import { type Primary, PrimaryGoneError } from './primary.ts';

/** The least that the API server accepts without a PodSecurity warning. Nothing ever runs it. */
const TEMPLATE = {
  spec: {
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name: 'witness',
        image: 'witness.invalid/never-run:0',
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  },
};

/** One controller's witness of one owner. */
export class Witness {
  /** `unsure` if there may be one. Either way it must be released, even if the owner vanishes. */
  state: Summary['witness'];
  readonly #scope: RunScope;
  readonly #primary: Primary;
  #placing: Promise<void> | undefined;

  constructor(scope: RunScope, primary: Primary) {
    this.#scope = scope;
    this.#primary = primary;
  }

  /** Call it before the owner gets the finalizer that depends on it. */
  async place(): Promise<void> {
    // One that is made after the delete has seen nothing of it.
    if (this.state === 'placed' || this.#primary.metadata.deletionTimestamp) return;
    await (this.#placing ??= retryOnConflict(() => this.#place()));
  }

  async cascade(): Promise<Cascade> {
    const primary = this.#primary;
    if (primary.hasFinalizer('orphan')) return 'orphan';
    if (primary.hasFinalizer('foregroundDeletion')) return 'delete';
    const { uid } = primary.metadata;
    for (const controller of this.#scope.names) {
      const { metadata } = (await this.#scope.kube.get(WITNESS_KIND, this.#name(controller))) ?? {};
      if (metadata?.labels?.[OWNER_UID_LABEL] === uid)
        return metadata.ownerReferences?.some((owner) => owner.uid === uid) ? 'delete' : 'orphan';
    }
    return 'unknown';
  }

  async release(): Promise<void> {
    for (const controller of this.#scope.names) {
      await retryOnConflict(async () => {
        const witness = await this.#scope.kube.get(WITNESS_KIND, this.#name(controller));
        if (witness) await this.#remove(witness);
      });
    }
    this.state = this.#placing = undefined;
  }

  async #place(): Promise<void> {
    const { kube, controller, writes } = this.#scope;
    const { apiVersion, kind, metadata: owner } = this.#primary.stored;
    const name = this.#name(controller.name);
    const found = await kube.get(WITNESS_KIND, name);
    this.state = 'unsure';
    if (found?.metadata.labels?.[OWNER_UID_LABEL] !== owner.uid) {
      // It is that of an earlier owner of this name, or came back from a backup.
      if (found) await this.#remove(found);
      const metadata = {
        ...name,
        resourceVersion: ONLY_IF_ABSENT,
        labels: { [OWNER_UID_LABEL]: owner.uid },
        ownerReferences: [{ apiVersion, kind, name: owner.name, uid: owner.uid }],
        // A foreground delete, or that of the namespace, would otherwise remove it before it is read.
        finalizers: [WITNESS_FINALIZER],
      };
      const witness = { metadata, template: TEMPLATE };
      await kube.apply(WITNESS_KIND, witness, { metadataOnly: true });
      writes.push({ action: 'created', ref: refOf(WITNESS_KIND, name) });
      if (!(await this.#primary.isLive())) {
        // The delete may have come first, and then this witness would testify to what it never saw.
        await this.release();
        throw new PrimaryGoneError();
      }
    }
    this.state = 'placed';
  }

  async #remove({ metadata }: KubeObject): Promise<void> {
    const { kube } = this.#scope;
    const { uid, resourceVersion, deletionTimestamp, labels, finalizers = [] } = metadata;
    if (!labels?.[OWNER_UID_LABEL]) return;
    const patch = {
      metadata: { resourceVersion, finalizers: finalizers.filter((name) => name !== WITNESS_FINALIZER) },
    };
    await kube.patch(WITNESS_KIND, metadata, patch).catch(ifAbsent);
    if (!deletionTimestamp) await kube.delete(WITNESS_KIND, metadata, { preconditions: { uid } });
  }

  /** It holds no UID, so that the next owner of this name finds a witness that was left behind. */
  #name(controller: string): ObjectName {
    const { ref, metadata } = this.#primary;
    const suffix = Buffer.from(digest(ref), 'base64url').toString('hex');
    return { name: `evenkeel-${controller}-${suffix}`, namespace: metadata.namespace ?? 'default' };
  }
}
