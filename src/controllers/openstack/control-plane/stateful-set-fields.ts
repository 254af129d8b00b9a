// The CRDs accept anything under `override.statefulSet`, where a mistyped field would be ignored in silence.
import { isRecord, schemas } from 'evenkeel';

/** The known fields of an object, or of each item in a list. `true` means that the field's value is not checked. */
type Shape = { [field: string]: Shape | true };

function fields(names: string[]): Shape {
  return Object.fromEntries(names.map((name) => [name, true]));
}

/** It is built on demand, as Kubernetes' schemas are. */
function statefulSet(): Shape {
  const container = fields(Object.keys(schemas.Container.shape));
  const podSpec = { ...fields(Object.keys(schemas.PodSpec.shape)), containers: container, initContainers: container };
  const others = `minReadySeconds persistentVolumeClaimRetentionPolicy podManagementPolicy replicas selector serviceName
    updateStrategy volumeClaimTemplates`;
  const template = { metadata: fields(['annotations', 'labels', 'name', 'namespace']), spec: podSpec };
  return { metadata: fields(['annotations', 'labels']), spec: { ...fields(others.split(/\s+/)), template } };
}

/** Returns the paths of unknown fields, such as `.spec.replica`. It checks down to the fields of a container. */
export function unknownStatefulSetFields(override: Record<string, unknown>): string[] {
  return unknownFields(override, statefulSet(), '');
}

function unknownFields(object: Record<string, unknown>, shape: Shape, path: string): string[] {
  return Object.entries(object).flatMap(([name, value]) => {
    const below = Object.hasOwn(shape, name) ? shape[name] : undefined;
    const here = `${path}.${name}`;
    if (!below) return here;
    if (below === true) return [];
    if (!Array.isArray(value)) return isRecord(value) ? unknownFields(value, below, here) : [];
    return value.flatMap((item, index) => (isRecord(item) ? unknownFields(item, below, `${here}[${index}]`) : []));
  });
}
