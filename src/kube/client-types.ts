// What the API client takes and gives.
import type { Kind } from '../model/resource/kind.ts';
import type { KubeObject, Metadata, ObjectName } from '../model/resource/object.ts';
import type { Guard } from './exchange.ts';

export interface Page {
  items: KubeObject[];
  resourceVersion: string;
  namespaced: boolean;
  bytes: number;
  continues: boolean;
  /** How many objects the further pages hold. The API server does not say for a list with a selector. */
  remaining: number | undefined;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

export interface DeleteRequest {
  preconditions?: Partial<Pick<Metadata, 'uid' | 'resourceVersion'>>;
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan' | undefined;
  gracePeriodSeconds?: number | undefined;
}

export interface ClientScope {
  guard?: Guard;
  /** The field manager of writes. */
  manager?: string;
  /** The API server tries each write, and stores none. */
  dryRun?: boolean;
  /** A write with a field that the kind lacks is refused. Otherwise only an apply is, and other writes drop the field. */
  strict?: boolean;
  /** Hears each of the API server's warnings, unless any view of this client has heard it before. */
  onWarning?: (message: string) => void;
  /** Hears of each request once it has ended, in whatever way: a write that failed may still have been stored. */
  onCall?: (call: { kind: Kind; name: Partial<ObjectName>; writes: boolean; bytes: number }) => void;
  /** Hears the version of each list. */
  onList?: (resourceVersion: string) => void;
}
