// The manifests put credentials in a ConfigMap, which any viewer of the namespace can read. This file moves them to
// Secrets.
import { randomBytes } from 'node:crypto';
import { ConfigMap, type Deployment, type ObjectOf, ReconcileError, Secret, toJson } from 'evenkeel';
import { is, type Rendered } from '../sources/rendered.ts';
import { CREDENTIAL_PLACEHOLDERS } from './inputs.ts';

type Workload = Pick<ObjectOf<typeof Deployment>, 'spec'>;

/** The cookie key of an OAuth proxy. */
export function sessionSecret(name: string): Rendered {
  const secret = { metadata: { name }, stringData: { session_secret: randomBytes(16).toString('base64') } };
  return { apiVersion: Secret.apiVersion, kind: Secret.kind, ...secret };
}

export function isSessionSecret(object: Rendered): boolean {
  return is(Secret, object) && object.stringData?.session_secret !== undefined;
}

/** Turns each ConfigMap that asks for a credential into a Secret, in place. Throws if anything else asks for one. */
export function keepCredentialsInSecrets(objects: Rendered[]): void {
  for (const object of objects) {
    if (!is(ConfigMap, object) || !credentialIn(object.data)) continue;
    Object.assign(object, { kind: Secret.kind, stringData: object.data, data: object.binaryData });
    delete object.binaryData;
  }
  const secrets = secretsWithCredentials(objects);
  for (const object of objects) {
    mountAsSecrets(object as Workload, secrets);
    const exposed = credentialIn(is(Secret, object) ? { ...object, stringData: undefined } : object);
    if (!exposed) continue;
    const message = `${object.kind} ${object.metadata.name} asks for ${exposed}, which may go only into the data of a ConfigMap or a Secret`;
    throw new ReconcileError({ reason: 'CredentialExposed', message });
  }
}

export function secretsWithCredentials(objects: readonly Rendered[]): string[] {
  return objects
    .filter((object) => is(Secret, object) && credentialIn(object.stringData))
    .map(({ metadata }) => metadata.name);
}

/** Points the volumes that mount a ConfigMap of one of these names at the Secret of that name. */
export function mountAsSecrets({ spec }: Workload, names: string[]): void {
  for (const volume of spec?.template?.spec?.volumes ?? []) {
    if (names.includes(volume.configMap?.name ?? '')) {
      const { name, ...options } = volume.configMap!;
      volume.secret = { secretName: name, ...options };
      delete volume.configMap;
    }
    for (const source of volume.projected?.sources ?? []) {
      if (!names.includes(source.configMap?.name ?? '')) continue;
      source.secret = source.configMap;
      delete source.configMap;
    }
  }
}

function credentialIn(value: unknown): string | undefined {
  const text = toJson(value ?? null);
  return CREDENTIAL_PLACEHOLDERS.find((placeholder) => text.includes(placeholder));
}
