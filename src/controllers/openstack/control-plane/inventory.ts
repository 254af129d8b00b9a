// What a pass reads about certificates. Each list is asked for once, when a step first needs it.
import { type ObjectOf, Secret } from 'evenkeel';
import { Issuer } from '../neighbours.ts';
import { CA_CERT } from './authorities.ts';
import { SERVICE_CERT } from './broker-manifests.ts';
import { byName } from './children.ts';
import type { PlaneContext } from './relations.ts';

export type Issuers = Map<string, ObjectOf<typeof Issuer>>;
type SecretReader = (name: string) => Promise<ObjectOf<typeof Secret> | undefined>;

export interface Inventory {
  issuers(): Promise<Issuers>;
  /** Call it after writing an Issuer, so that they are listed again. */
  forgetIssuers(): void;
  caSecret: SecretReader;
  serviceSecret: SecretReader;
}

export function inventoryOf(ctx: PlaneContext): Inventory {
  let issuers: Promise<Issuers> | undefined;
  return {
    issuers: () => (issuers ??= ctx.list(Issuer).then(byName)),
    forgetIssuers: () => (issuers = undefined),
    caSecret: secretReader(CA_CERT, ctx),
    serviceSecret: secretReader(SERVICE_CERT, ctx),
  };
}

/** cert-manager gives a Secret the label that its Certificate asks for. One that somebody else made is read by name. */
function secretReader(label: string, ctx: PlaneContext): SecretReader {
  let labelled: Promise<Map<string, ObjectOf<typeof Secret>>> | undefined;
  return async (name) => {
    labelled ??= ctx.list(Secret, { labels: { [label]: true } }).then(byName);
    return (await labelled).get(name) ?? ctx.get(Secret, name);
  };
}
