import {
  crdNameOf,
  CustomResourceDefinition,
  type InputOf,
  isRecord,
  type Manifest,
  messageOf,
  parseYaml,
} from 'evenkeel';
import { z } from 'zod';
import { listed } from '../blocked.ts';
import { ObjectTransfer, type OperandKind, operandKinds } from '../kinds.ts';

export interface SourceFile {
  name: string;
  bytes: Buffer;
}

export interface OperandCrd {
  kind: OperandKind;
  manifest: Manifest<InputOf<typeof CustomResourceDefinition>>;
}

/** A backtick cannot stand in a Go raw string, so the generator closes the string, adds one, and opens it again. */
const GO_BACKTICK = '` + "`" + `';
/** Matches the labels and annotations that a CRD exported from another cluster has from being installed there. */
const INSTALL_MARK = /^(operator\.cdi\.kubevirt\.io|kubectl\.kubernetes\.io|evenkeel\.dev)\//;
const DEPRECATED = {
  deprecated: true,
  deprecationWarning: 'ObjectTransfer is deprecated: cdi.kubevirt.io/v1 will not have it.',
};

const marks = z
  .record(z.string(), z.string())
  .nullish()
  .transform((all) => Object.fromEntries(Object.entries(all ?? {}).filter(([key]) => !INSTALL_MARK.test(key))));

/** Parsing drops the status, the owner references and the fields that the API server sets. */
const crdSchema = z.object({
  metadata: z.object({ name: z.string(), labels: marks, annotations: marks }),
  spec: z.looseObject({
    group: z.string(),
    scope: z.string(),
    names: z.looseObject({ kind: z.string(), plural: z.string() }),
    versions: z.array(z.looseObject({ name: z.string(), served: z.boolean(), storage: z.boolean() })).min(1),
  }),
});

/** Reads the eleven CRDs from YAML or from upstream's generated Go. Anything else in the files is ignored. */
export async function parseCrds(files: readonly SourceFile[]): Promise<OperandCrd[]> {
  const found = new Map<unknown, unknown>();
  for (const { name, bytes } of files) {
    const documents = await parseYaml(yamlIn(bytes.toString())).catch((error: unknown) => {
      throw new Error(`${name}: ${messageOf(error)}`);
    });
    // `kubectl get -o yaml` wraps them in a list.
    for (const object of documents.flatMap((document) => (isRecord(document) && document.items) || document)) {
      if (isRecord(object) && object.kind === CustomResourceDefinition.kind && isRecord(object.metadata)) {
        found.set(object.metadata.name, object);
      }
    }
  }

  const missing = operandKinds.map(crdNameOf).filter((name) => !found.has(name));
  if (missing.length > 0) throw new Error(`it lacks ${listed(missing)}`);
  return operandKinds.map((kind) => {
    const { data: manifest, error } = crdSchema.safeParse(found.get(crdNameOf(kind)));
    if (error) throw new Error(`${crdNameOf(kind)} has no valid ${z.core.toDotPath(error.issues[0]!.path)}`);
    // Upstream's operator adds this when it installs the CRD, so its generated file lacks it.
    if (kind === ObjectTransfer)
      manifest.spec.versions = manifest.spec.versions.map((one) => ({ ...DEPRECATED, ...one }));
    return { kind, manifest };
  });
}

/** Extracts the YAML from a Go file's raw strings. The Go code is never run. */
function yamlIn(text: string): string {
  if (!/^package \w+\r?$/m.test(text)) return text;
  return (
    text
      .replaceAll(GO_BACKTICK, '\0')
      .split('`')
      // Most of the file is the CRD of the CDI kind itself, which is not worth the time to parse.
      .filter((part, index) => index % 2 === 1 && operandKinds.some((kind) => part.includes(crdNameOf(kind))))
      .join('\n---\n')
      .replaceAll('\0', '`')
  );
}
