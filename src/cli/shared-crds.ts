// Several releases may use one CRD. The check of stored objects cannot tell that another one's code needs a field which
// no object holds at the moment. So each release leaves an annotation on the CRD, and none drops a field under another.
import type { StoredCrd } from '../engine/admission/conversion/crd-registration.ts';
import type { Crd } from '../model/resource/crd.ts';
import { SetupError } from '../model/resource/errors.ts';
import type { JsonSchema } from '../model/resource/structural-schema.ts';

const USED_BY = '.used-by.evenkeel.dev/';

/** The key of a release's annotation, from the Service of its gateways. */
export function userKeyOf({ namespace, name }: { namespace: string; name: string }): string {
  return namespace + USED_BY + name;
}

export function refuseDropUnderOthers(installed: StoredCrd, wanted: Crd, ownKey: string): void {
  const others = Object.keys(installed.metadata.annotations ?? {}).filter(
    (key) => key.includes(USED_BY) && key !== ownKey,
  );
  const dropped = [...fieldsOf(installed as Crd).difference(fieldsOf(wanted))];
  if (others.length === 0 || dropped.length === 0) return;
  const { name } = wanted.metadata;
  const outermost = dropped.filter((field) => !dropped.some((other) => field.startsWith(`${other}.`)));
  throw new SetupError(
    `No CRD was changed, as ${name} would lose ${outermost.join(', ')}, and other releases use it too. ` +
      'Use an image as new as theirs, or set crds.install=false to keep the installed CRDs. If they are gone, or need none of that, first run: ' +
      `kubectl annotate crd ${name} ${others.map((key) => `${key}-`).join(' ')}`,
  );
}

/** Each served version and its fields, such as `v1.spec.size`. */
function fieldsOf({ spec }: Crd): Set<string> {
  const within = (schema: JsonSchema | boolean | undefined, path: string): string[] =>
    typeof schema === 'object'
      ? [
          path,
          ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => within(field, `${path}.${name}`)),
          ...within(schema.items ?? schema.additionalProperties, `${path}.*`),
        ]
      : [];
  const served = spec.versions.filter((version) => version.served);
  return new Set(served.flatMap(({ name, schema }) => within(schema?.openAPIV3Schema as JsonSchema, name)));
}
