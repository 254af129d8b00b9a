// The CRDs accept anything under `override.statefulSet`, where a mistyped field would be ignored in silence.
import { isRecord } from 'evenkeel';

/** The known fields of an object, or of each item in a list. `true` means that the field's value is not checked. */
type Shape = { [field: string]: Shape | true };

function fields(names: string): Shape {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, true]));
}

const container = fields(`args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports
  readinessProbe resizePolicy resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
  terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir`);

const podSpec: Shape = {
  ...fields(`activeDeadlineSeconds affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
    ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets
    nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates resourceClaims
    resources restartPolicy runtimeClassName schedulerName schedulingGates securityContext serviceAccount
    serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations
    topologySpreadConstraints volumes`),
  containers: container,
  initContainers: container,
};

const statefulSet: Shape = {
  metadata: fields('annotations labels'),
  spec: {
    ...fields(`minReadySeconds persistentVolumeClaimRetentionPolicy podManagementPolicy replicas selector serviceName
      updateStrategy volumeClaimTemplates`),
    template: { metadata: fields('annotations labels name namespace'), spec: podSpec },
  },
};

/** Returns the paths of unknown fields, such as `.spec.replica`. It checks down to the fields of a container. */
export function unknownStatefulSetFields(override: Record<string, unknown>): string[] {
  return unknownFields(override, statefulSet, '');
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
