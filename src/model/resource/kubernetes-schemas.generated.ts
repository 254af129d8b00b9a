// Written by "npm run schemas" from the OpenAPI document of Kubernetes 1.34. Do not edit.
// That document is copyright The Kubernetes Authors, under the Apache License 2.0. Only names and types are taken from it.
import type * as k8s from '@kubernetes/client-node';
import { z } from 'zod';
import { atomic, listMap, listSet } from './list-types.ts';

export interface Models {
  AWSElasticBlockStoreVolumeSource: k8s.V1AWSElasticBlockStoreVolumeSource;
  Affinity: k8s.V1Affinity;
  AppArmorProfile: k8s.V1AppArmorProfile;
  AzureDiskVolumeSource: k8s.V1AzureDiskVolumeSource;
  AzureFileVolumeSource: k8s.V1AzureFileVolumeSource;
  CSIVolumeSource: k8s.V1CSIVolumeSource;
  Capabilities: k8s.V1Capabilities;
  CephFSVolumeSource: k8s.V1CephFSVolumeSource;
  CinderVolumeSource: k8s.V1CinderVolumeSource;
  ClientIPConfig: k8s.V1ClientIPConfig;
  ClusterTrustBundleProjection: k8s.V1ClusterTrustBundleProjection;
  ConfigMapEnvSource: k8s.V1ConfigMapEnvSource;
  ConfigMapKeySelector: k8s.V1ConfigMapKeySelector;
  ConfigMapProjection: k8s.V1ConfigMapProjection;
  ConfigMapVolumeSource: k8s.V1ConfigMapVolumeSource;
  Container: k8s.V1Container;
  ContainerPort: k8s.V1ContainerPort;
  ContainerResizePolicy: k8s.V1ContainerResizePolicy;
  ContainerRestartRule: k8s.V1ContainerRestartRule;
  ContainerRestartRuleOnExitCodes: k8s.V1ContainerRestartRuleOnExitCodes;
  DeploymentStrategy: k8s.V1DeploymentStrategy;
  DownwardAPIProjection: k8s.V1DownwardAPIProjection;
  DownwardAPIVolumeFile: k8s.V1DownwardAPIVolumeFile;
  DownwardAPIVolumeSource: k8s.V1DownwardAPIVolumeSource;
  EmptyDirVolumeSource: k8s.V1EmptyDirVolumeSource;
  EnvFromSource: k8s.V1EnvFromSource;
  EnvVar: k8s.V1EnvVar;
  EnvVarSource: k8s.V1EnvVarSource;
  EphemeralContainer: k8s.V1EphemeralContainer;
  EphemeralVolumeSource: k8s.V1EphemeralVolumeSource;
  ExecAction: k8s.V1ExecAction;
  FCVolumeSource: k8s.V1FCVolumeSource;
  FileKeySelector: k8s.V1FileKeySelector;
  FlexVolumeSource: k8s.V1FlexVolumeSource;
  FlockerVolumeSource: k8s.V1FlockerVolumeSource;
  GCEPersistentDiskVolumeSource: k8s.V1GCEPersistentDiskVolumeSource;
  GRPCAction: k8s.V1GRPCAction;
  GitRepoVolumeSource: k8s.V1GitRepoVolumeSource;
  GlusterfsVolumeSource: k8s.V1GlusterfsVolumeSource;
  HTTPGetAction: k8s.V1HTTPGetAction;
  HTTPHeader: k8s.V1HTTPHeader;
  HostAlias: k8s.V1HostAlias;
  HostPathVolumeSource: k8s.V1HostPathVolumeSource;
  ISCSIVolumeSource: k8s.V1ISCSIVolumeSource;
  ImageVolumeSource: k8s.V1ImageVolumeSource;
  JobSpec: k8s.V1JobSpec;
  JobTemplateSpec: k8s.V1JobTemplateSpec;
  KeyToPath: k8s.V1KeyToPath;
  LabelSelector: k8s.V1LabelSelector;
  LabelSelectorRequirement: k8s.V1LabelSelectorRequirement;
  Lifecycle: k8s.V1Lifecycle;
  LifecycleHandler: k8s.V1LifecycleHandler;
  LocalObjectReference: k8s.V1LocalObjectReference;
  NFSVolumeSource: k8s.V1NFSVolumeSource;
  NodeAffinity: k8s.V1NodeAffinity;
  NodeSelector: k8s.V1NodeSelector;
  NodeSelectorRequirement: k8s.V1NodeSelectorRequirement;
  NodeSelectorTerm: k8s.V1NodeSelectorTerm;
  ObjectFieldSelector: k8s.V1ObjectFieldSelector;
  ObjectMeta: k8s.V1ObjectMeta;
  ObjectReference: k8s.V1ObjectReference;
  PersistentVolumeClaimSpec: k8s.V1PersistentVolumeClaimSpec;
  PersistentVolumeClaimTemplate: k8s.V1PersistentVolumeClaimTemplate;
  PersistentVolumeClaimVolumeSource: k8s.V1PersistentVolumeClaimVolumeSource;
  PhotonPersistentDiskVolumeSource: k8s.V1PhotonPersistentDiskVolumeSource;
  PodAffinity: k8s.V1PodAffinity;
  PodAffinityTerm: k8s.V1PodAffinityTerm;
  PodAntiAffinity: k8s.V1PodAntiAffinity;
  PodCertificateProjection: k8s.V1PodCertificateProjection;
  PodDNSConfig: k8s.V1PodDNSConfig;
  PodDNSConfigOption: k8s.V1PodDNSConfigOption;
  PodFailurePolicy: k8s.V1PodFailurePolicy;
  PodFailurePolicyOnExitCodesRequirement: k8s.V1PodFailurePolicyOnExitCodesRequirement;
  PodFailurePolicyOnPodConditionsPattern: k8s.V1PodFailurePolicyOnPodConditionsPattern;
  PodFailurePolicyRule: k8s.V1PodFailurePolicyRule;
  PodOS: k8s.V1PodOS;
  PodReadinessGate: k8s.V1PodReadinessGate;
  PodResourceClaim: k8s.V1PodResourceClaim;
  PodSchedulingGate: k8s.V1PodSchedulingGate;
  PodSecurityContext: k8s.V1PodSecurityContext;
  PodSpec: k8s.V1PodSpec;
  PodTemplateSpec: k8s.V1PodTemplateSpec;
  PortworxVolumeSource: k8s.V1PortworxVolumeSource;
  PreferredSchedulingTerm: k8s.V1PreferredSchedulingTerm;
  Probe: k8s.V1Probe;
  ProjectedVolumeSource: k8s.V1ProjectedVolumeSource;
  QuobyteVolumeSource: k8s.V1QuobyteVolumeSource;
  RBDVolumeSource: k8s.V1RBDVolumeSource;
  ResourceClaim: k8s.CoreV1ResourceClaim;
  ResourceFieldSelector: k8s.V1ResourceFieldSelector;
  ResourceRequirements: k8s.V1ResourceRequirements;
  RollingUpdateDeployment: k8s.V1RollingUpdateDeployment;
  SELinuxOptions: k8s.V1SELinuxOptions;
  ScaleIOVolumeSource: k8s.V1ScaleIOVolumeSource;
  SeccompProfile: k8s.V1SeccompProfile;
  SecretEnvSource: k8s.V1SecretEnvSource;
  SecretKeySelector: k8s.V1SecretKeySelector;
  SecretProjection: k8s.V1SecretProjection;
  SecretVolumeSource: k8s.V1SecretVolumeSource;
  SecurityContext: k8s.V1SecurityContext;
  ServiceAccountTokenProjection: k8s.V1ServiceAccountTokenProjection;
  ServicePort: k8s.V1ServicePort;
  ServiceSpec: k8s.V1ServiceSpec;
  SessionAffinityConfig: k8s.V1SessionAffinityConfig;
  SleepAction: k8s.V1SleepAction;
  StorageOSVolumeSource: k8s.V1StorageOSVolumeSource;
  SuccessPolicy: k8s.V1SuccessPolicy;
  SuccessPolicyRule: k8s.V1SuccessPolicyRule;
  Sysctl: k8s.V1Sysctl;
  TCPSocketAction: k8s.V1TCPSocketAction;
  Toleration: k8s.V1Toleration;
  TopologySpreadConstraint: k8s.V1TopologySpreadConstraint;
  TypedLocalObjectReference: k8s.V1TypedLocalObjectReference;
  TypedObjectReference: k8s.V1TypedObjectReference;
  Volume: k8s.V1Volume;
  VolumeDevice: k8s.V1VolumeDevice;
  VolumeMount: k8s.V1VolumeMount;
  VolumeProjection: k8s.V1VolumeProjection;
  VolumeResourceRequirements: k8s.V1VolumeResourceRequirements;
  VsphereVirtualDiskVolumeSource: k8s.V1VsphereVirtualDiskVolumeSource;
  WeightedPodAffinityTerm: k8s.V1WeightedPodAffinityTerm;
  WindowsSecurityContextOptions: k8s.V1WindowsSecurityContextOptions;
}

type All = Record<string, z.ZodType<Record<string, unknown>>>;

/** `all` holds the finished schemas, by name. @internal */
export function definitions(all: All): Record<keyof Models, () => z.ZodType> {
  return {
    AWSElasticBlockStoreVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        partition: z.int32().optional(),
        readOnly: z.boolean().optional(),
        volumeID: z.string(),
      }),
    Affinity: () =>
      z.object({
        nodeAffinity: all.NodeAffinity!.optional(),
        podAffinity: all.PodAffinity!.optional(),
        podAntiAffinity: all.PodAntiAffinity!.optional(),
      }),
    AppArmorProfile: () => z.object({ localhostProfile: z.string().optional(), type: z.string() }),
    AzureDiskVolumeSource: () =>
      z.object({
        cachingMode: z.string().optional(),
        diskName: z.string(),
        diskURI: z.string(),
        fsType: z.string().optional(),
        kind: z.string().optional(),
        readOnly: z.boolean().optional(),
      }),
    AzureFileVolumeSource: () =>
      z.object({ readOnly: z.boolean().optional(), secretName: z.string(), shareName: z.string() }),
    CSIVolumeSource: () =>
      z.object({
        driver: z.string(),
        fsType: z.string().optional(),
        nodePublishSecretRef: all.LocalObjectReference!.optional(),
        readOnly: z.boolean().optional(),
        volumeAttributes: z.record(z.string(), z.string()).optional(),
      }),
    Capabilities: () => z.object({ add: z.array(z.string()).optional(), drop: z.array(z.string()).optional() }),
    CephFSVolumeSource: () =>
      z.object({
        monitors: z.array(z.string()),
        path: z.string().optional(),
        readOnly: z.boolean().optional(),
        secretFile: z.string().optional(),
        secretRef: all.LocalObjectReference!.optional(),
        user: z.string().optional(),
      }),
    CinderVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!.optional(),
        volumeID: z.string(),
      }),
    ClientIPConfig: () => z.object({ timeoutSeconds: z.int32().optional() }),
    ClusterTrustBundleProjection: () =>
      z.object({
        labelSelector: all.LabelSelector!.optional(),
        name: z.string().optional(),
        optional: z.boolean().optional(),
        path: z.string(),
        signerName: z.string().optional(),
      }),
    ConfigMapEnvSource: () => z.object({ name: z.string().optional(), optional: z.boolean().optional() }),
    ConfigMapKeySelector: () =>
      atomic(z.object({ key: z.string(), name: z.string().optional(), optional: z.boolean().optional() })),
    ConfigMapProjection: () =>
      z.object({
        items: z.array(all.KeyToPath!).optional(),
        name: z.string().optional(),
        optional: z.boolean().optional(),
      }),
    ConfigMapVolumeSource: () =>
      z.object({
        defaultMode: z.int32().optional(),
        items: z.array(all.KeyToPath!).optional(),
        name: z.string().optional(),
        optional: z.boolean().optional(),
      }),
    Container: () =>
      z.object({
        args: z.array(z.string()).optional(),
        command: z.array(z.string()).optional(),
        env: listMap(z.array(all.EnvVar!), 'name').optional(),
        envFrom: z.array(all.EnvFromSource!).optional(),
        image: z.string().optional(),
        imagePullPolicy: z.string().optional(),
        lifecycle: all.Lifecycle!.optional(),
        livenessProbe: all.Probe!.optional(),
        name: z.string(),
        ports: listMap(z.array(all.ContainerPort!), 'containerPort', 'protocol').optional(),
        readinessProbe: all.Probe!.optional(),
        resizePolicy: z.array(all.ContainerResizePolicy!).optional(),
        resources: all.ResourceRequirements!.optional(),
        restartPolicy: z.string().optional(),
        restartPolicyRules: z.array(all.ContainerRestartRule!).optional(),
        securityContext: all.SecurityContext!.optional(),
        startupProbe: all.Probe!.optional(),
        stdin: z.boolean().optional(),
        stdinOnce: z.boolean().optional(),
        terminationMessagePath: z.string().optional(),
        terminationMessagePolicy: z.string().optional(),
        tty: z.boolean().optional(),
        volumeDevices: listMap(z.array(all.VolumeDevice!), 'devicePath').optional(),
        volumeMounts: listMap(z.array(all.VolumeMount!), 'mountPath').optional(),
        workingDir: z.string().optional(),
      }),
    ContainerPort: () =>
      z.object({
        containerPort: z.int32(),
        hostIP: z.string().optional(),
        hostPort: z.int32().optional(),
        name: z.string().optional(),
        protocol: z.string().default('TCP'),
      }),
    ContainerResizePolicy: () => z.object({ resourceName: z.string(), restartPolicy: z.string() }),
    ContainerRestartRule: () =>
      z.object({ action: z.string(), exitCodes: all.ContainerRestartRuleOnExitCodes!.optional() }),
    ContainerRestartRuleOnExitCodes: () =>
      z.object({ operator: z.string(), values: listSet(z.array(z.int32())).optional() }),
    DeploymentStrategy: () =>
      z.object({ rollingUpdate: all.RollingUpdateDeployment!.optional(), type: z.string().optional() }),
    DownwardAPIProjection: () => z.object({ items: z.array(all.DownwardAPIVolumeFile!).optional() }),
    DownwardAPIVolumeFile: () =>
      z.object({
        fieldRef: all.ObjectFieldSelector!.optional(),
        mode: z.int32().optional(),
        path: z.string(),
        resourceFieldRef: all.ResourceFieldSelector!.optional(),
      }),
    DownwardAPIVolumeSource: () =>
      z.object({ defaultMode: z.int32().optional(), items: z.array(all.DownwardAPIVolumeFile!).optional() }),
    EmptyDirVolumeSource: () => z.object({ medium: z.string().optional(), sizeLimit: all.Quantity!.optional() }),
    EnvFromSource: () =>
      z.object({
        configMapRef: all.ConfigMapEnvSource!.optional(),
        prefix: z.string().optional(),
        secretRef: all.SecretEnvSource!.optional(),
      }),
    EnvVar: () => z.object({ name: z.string(), value: z.string().optional(), valueFrom: all.EnvVarSource!.optional() }),
    EnvVarSource: () =>
      z.object({
        configMapKeyRef: all.ConfigMapKeySelector!.optional(),
        fieldRef: all.ObjectFieldSelector!.optional(),
        fileKeyRef: all.FileKeySelector!.optional(),
        resourceFieldRef: all.ResourceFieldSelector!.optional(),
        secretKeyRef: all.SecretKeySelector!.optional(),
      }),
    EphemeralContainer: () =>
      z.object({
        args: z.array(z.string()).optional(),
        command: z.array(z.string()).optional(),
        env: listMap(z.array(all.EnvVar!), 'name').optional(),
        envFrom: z.array(all.EnvFromSource!).optional(),
        image: z.string().optional(),
        imagePullPolicy: z.string().optional(),
        lifecycle: all.Lifecycle!.optional(),
        livenessProbe: all.Probe!.optional(),
        name: z.string(),
        ports: listMap(z.array(all.ContainerPort!), 'containerPort', 'protocol').optional(),
        readinessProbe: all.Probe!.optional(),
        resizePolicy: z.array(all.ContainerResizePolicy!).optional(),
        resources: all.ResourceRequirements!.optional(),
        restartPolicy: z.string().optional(),
        restartPolicyRules: z.array(all.ContainerRestartRule!).optional(),
        securityContext: all.SecurityContext!.optional(),
        startupProbe: all.Probe!.optional(),
        stdin: z.boolean().optional(),
        stdinOnce: z.boolean().optional(),
        targetContainerName: z.string().optional(),
        terminationMessagePath: z.string().optional(),
        terminationMessagePolicy: z.string().optional(),
        tty: z.boolean().optional(),
        volumeDevices: listMap(z.array(all.VolumeDevice!), 'devicePath').optional(),
        volumeMounts: listMap(z.array(all.VolumeMount!), 'mountPath').optional(),
        workingDir: z.string().optional(),
      }),
    EphemeralVolumeSource: () => z.object({ volumeClaimTemplate: all.PersistentVolumeClaimTemplate!.optional() }),
    ExecAction: () => z.object({ command: z.array(z.string()).optional() }),
    FCVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        lun: z.int32().optional(),
        readOnly: z.boolean().optional(),
        targetWWNs: z.array(z.string()).optional(),
        wwids: z.array(z.string()).optional(),
      }),
    FileKeySelector: () =>
      atomic(z.object({ key: z.string(), optional: z.boolean().optional(), path: z.string(), volumeName: z.string() })),
    FlexVolumeSource: () =>
      z.object({
        driver: z.string(),
        fsType: z.string().optional(),
        options: z.record(z.string(), z.string()).optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!.optional(),
      }),
    FlockerVolumeSource: () => z.object({ datasetName: z.string().optional(), datasetUUID: z.string().optional() }),
    GCEPersistentDiskVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        partition: z.int32().optional(),
        pdName: z.string(),
        readOnly: z.boolean().optional(),
      }),
    GRPCAction: () => z.object({ port: z.int32(), service: z.string().optional() }),
    GitRepoVolumeSource: () =>
      z.object({ directory: z.string().optional(), repository: z.string(), revision: z.string().optional() }),
    GlusterfsVolumeSource: () =>
      z.object({ endpoints: z.string(), path: z.string(), readOnly: z.boolean().optional() }),
    HTTPGetAction: () =>
      z.object({
        host: z.string().optional(),
        httpHeaders: z.array(all.HTTPHeader!).optional(),
        path: z.string().optional(),
        port: all.IntOrString!,
        scheme: z.string().optional(),
      }),
    HTTPHeader: () => z.object({ name: z.string(), value: z.string() }),
    HostAlias: () => z.object({ hostnames: z.array(z.string()).optional(), ip: z.string() }),
    HostPathVolumeSource: () => z.object({ path: z.string(), type: z.string().optional() }),
    ISCSIVolumeSource: () =>
      z.object({
        chapAuthDiscovery: z.boolean().optional(),
        chapAuthSession: z.boolean().optional(),
        fsType: z.string().optional(),
        initiatorName: z.string().optional(),
        iqn: z.string(),
        iscsiInterface: z.string().optional(),
        lun: z.int32(),
        portals: z.array(z.string()).optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!.optional(),
        targetPortal: z.string(),
      }),
    ImageVolumeSource: () => z.object({ pullPolicy: z.string().optional(), reference: z.string().optional() }),
    JobSpec: () =>
      z.object({
        activeDeadlineSeconds: z.int().optional(),
        backoffLimit: z.int32().optional(),
        backoffLimitPerIndex: z.int32().optional(),
        completionMode: z.string().optional(),
        completions: z.int32().optional(),
        managedBy: z.string().optional(),
        manualSelector: z.boolean().optional(),
        maxFailedIndexes: z.int32().optional(),
        parallelism: z.int32().optional(),
        podFailurePolicy: all.PodFailurePolicy!.optional(),
        podReplacementPolicy: z.string().optional(),
        selector: all.LabelSelector!.optional(),
        successPolicy: all.SuccessPolicy!.optional(),
        suspend: z.boolean().optional(),
        template: all.PodTemplateSpec!,
        ttlSecondsAfterFinished: z.int32().optional(),
      }),
    JobTemplateSpec: () => z.object({ metadata: all.ObjectMeta!.optional(), spec: all.JobSpec!.optional() }),
    KeyToPath: () => z.object({ key: z.string(), mode: z.int32().optional(), path: z.string() }),
    LabelSelector: () =>
      atomic(
        z.object({
          matchExpressions: z.array(all.LabelSelectorRequirement!).optional(),
          matchLabels: z.record(z.string(), z.string()).optional(),
        }),
      ),
    LabelSelectorRequirement: () =>
      z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }),
    Lifecycle: () =>
      z.object({
        postStart: all.LifecycleHandler!.optional(),
        preStop: all.LifecycleHandler!.optional(),
        stopSignal: z.string().optional(),
      }),
    LifecycleHandler: () =>
      z.object({
        exec: all.ExecAction!.optional(),
        httpGet: all.HTTPGetAction!.optional(),
        sleep: all.SleepAction!.optional(),
        tcpSocket: all.TCPSocketAction!.optional(),
      }),
    LocalObjectReference: () => atomic(z.object({ name: z.string().default('') })),
    NFSVolumeSource: () => z.object({ path: z.string(), readOnly: z.boolean().optional(), server: z.string() }),
    NodeAffinity: () =>
      z.object({
        preferredDuringSchedulingIgnoredDuringExecution: z.array(all.PreferredSchedulingTerm!).optional(),
        requiredDuringSchedulingIgnoredDuringExecution: all.NodeSelector!.optional(),
      }),
    NodeSelector: () => atomic(z.object({ nodeSelectorTerms: z.array(all.NodeSelectorTerm!) })),
    NodeSelectorRequirement: () =>
      z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }),
    NodeSelectorTerm: () =>
      atomic(
        z.object({
          matchExpressions: z.array(all.NodeSelectorRequirement!).optional(),
          matchFields: z.array(all.NodeSelectorRequirement!).optional(),
        }),
      ),
    ObjectFieldSelector: () => atomic(z.object({ apiVersion: z.string().optional(), fieldPath: z.string() })),
    ObjectMeta: () =>
      z.object({
        annotations: z.record(z.string(), z.string()).optional(),
        creationTimestamp: z.string().nullish(),
        finalizers: listSet(z.array(z.string())).optional(),
        generateName: z.string().optional(),
        labels: z.record(z.string(), z.string()).optional(),
        name: z.string().optional(),
        namespace: z.string().optional(),
      }),
    ObjectReference: () =>
      atomic(
        z.object({
          apiVersion: z.string().optional(),
          fieldPath: z.string().optional(),
          kind: z.string().optional(),
          name: z.string().optional(),
          namespace: z.string().optional(),
          resourceVersion: z.string().optional(),
          uid: z.string().optional(),
        }),
      ),
    PersistentVolumeClaimSpec: () =>
      z.object({
        accessModes: z.array(z.string()).optional(),
        dataSource: all.TypedLocalObjectReference!.optional(),
        dataSourceRef: all.TypedObjectReference!.optional(),
        resources: all.VolumeResourceRequirements!.optional(),
        selector: all.LabelSelector!.optional(),
        storageClassName: z.string().optional(),
        volumeAttributesClassName: z.string().optional(),
        volumeMode: z.string().optional(),
        volumeName: z.string().optional(),
      }),
    PersistentVolumeClaimTemplate: () =>
      z.object({ metadata: all.ObjectMeta!.optional(), spec: all.PersistentVolumeClaimSpec! }),
    PersistentVolumeClaimVolumeSource: () => z.object({ claimName: z.string(), readOnly: z.boolean().optional() }),
    PhotonPersistentDiskVolumeSource: () => z.object({ fsType: z.string().optional(), pdID: z.string() }),
    PodAffinity: () =>
      z.object({
        preferredDuringSchedulingIgnoredDuringExecution: z.array(all.WeightedPodAffinityTerm!).optional(),
        requiredDuringSchedulingIgnoredDuringExecution: z.array(all.PodAffinityTerm!).optional(),
      }),
    PodAffinityTerm: () =>
      z.object({
        labelSelector: all.LabelSelector!.optional(),
        matchLabelKeys: z.array(z.string()).optional(),
        mismatchLabelKeys: z.array(z.string()).optional(),
        namespaceSelector: all.LabelSelector!.optional(),
        namespaces: z.array(z.string()).optional(),
        topologyKey: z.string(),
      }),
    PodAntiAffinity: () =>
      z.object({
        preferredDuringSchedulingIgnoredDuringExecution: z.array(all.WeightedPodAffinityTerm!).optional(),
        requiredDuringSchedulingIgnoredDuringExecution: z.array(all.PodAffinityTerm!).optional(),
      }),
    PodCertificateProjection: () =>
      z.object({
        certificateChainPath: z.string().optional(),
        credentialBundlePath: z.string().optional(),
        keyPath: z.string().optional(),
        keyType: z.string(),
        maxExpirationSeconds: z.int32().optional(),
        signerName: z.string(),
      }),
    PodDNSConfig: () =>
      z.object({
        nameservers: z.array(z.string()).optional(),
        options: z.array(all.PodDNSConfigOption!).optional(),
        searches: z.array(z.string()).optional(),
      }),
    PodDNSConfigOption: () => z.object({ name: z.string().optional(), value: z.string().optional() }),
    PodFailurePolicy: () => z.object({ rules: z.array(all.PodFailurePolicyRule!) }),
    PodFailurePolicyOnExitCodesRequirement: () =>
      z.object({ containerName: z.string().optional(), operator: z.string(), values: listSet(z.array(z.int32())) }),
    PodFailurePolicyOnPodConditionsPattern: () => z.object({ status: z.string(), type: z.string() }),
    PodFailurePolicyRule: () =>
      z.object({
        action: z.string(),
        onExitCodes: all.PodFailurePolicyOnExitCodesRequirement!.optional(),
        onPodConditions: z.array(all.PodFailurePolicyOnPodConditionsPattern!).optional(),
      }),
    PodOS: () => z.object({ name: z.string() }),
    PodReadinessGate: () => z.object({ conditionType: z.string() }),
    PodResourceClaim: () =>
      z.object({
        name: z.string(),
        resourceClaimName: z.string().optional(),
        resourceClaimTemplateName: z.string().optional(),
      }),
    PodSchedulingGate: () => z.object({ name: z.string() }),
    PodSecurityContext: () =>
      z.object({
        appArmorProfile: all.AppArmorProfile!.optional(),
        fsGroup: z.int().optional(),
        fsGroupChangePolicy: z.string().optional(),
        runAsGroup: z.int().optional(),
        runAsNonRoot: z.boolean().optional(),
        runAsUser: z.int().optional(),
        seLinuxChangePolicy: z.string().optional(),
        seLinuxOptions: all.SELinuxOptions!.optional(),
        seccompProfile: all.SeccompProfile!.optional(),
        supplementalGroups: z.array(z.int()).optional(),
        supplementalGroupsPolicy: z.string().optional(),
        sysctls: z.array(all.Sysctl!).optional(),
        windowsOptions: all.WindowsSecurityContextOptions!.optional(),
      }),
    PodSpec: () =>
      z.object({
        activeDeadlineSeconds: z.int().optional(),
        affinity: all.Affinity!.optional(),
        automountServiceAccountToken: z.boolean().optional(),
        containers: listMap(z.array(all.Container!), 'name'),
        dnsConfig: all.PodDNSConfig!.optional(),
        dnsPolicy: z.string().optional(),
        enableServiceLinks: z.boolean().optional(),
        ephemeralContainers: listMap(z.array(all.EphemeralContainer!), 'name').optional(),
        hostAliases: listMap(z.array(all.HostAlias!), 'ip').optional(),
        hostIPC: z.boolean().optional(),
        hostNetwork: z.boolean().optional(),
        hostPID: z.boolean().optional(),
        hostUsers: z.boolean().optional(),
        hostname: z.string().optional(),
        hostnameOverride: z.string().optional(),
        imagePullSecrets: listMap(z.array(all.LocalObjectReference!), 'name').optional(),
        initContainers: listMap(z.array(all.Container!), 'name').optional(),
        nodeName: z.string().optional(),
        nodeSelector: atomic(z.record(z.string(), z.string())).optional(),
        os: all.PodOS!.optional(),
        overhead: z.record(z.string(), all.Quantity!).optional(),
        preemptionPolicy: z.string().optional(),
        priority: z.int32().optional(),
        priorityClassName: z.string().optional(),
        readinessGates: z.array(all.PodReadinessGate!).optional(),
        resourceClaims: listMap(z.array(all.PodResourceClaim!), 'name').optional(),
        resources: all.ResourceRequirements!.optional(),
        restartPolicy: z.string().optional(),
        runtimeClassName: z.string().optional(),
        schedulerName: z.string().optional(),
        schedulingGates: listMap(z.array(all.PodSchedulingGate!), 'name').optional(),
        securityContext: all.PodSecurityContext!.optional(),
        serviceAccount: z.string().optional(),
        serviceAccountName: z.string().optional(),
        setHostnameAsFQDN: z.boolean().optional(),
        shareProcessNamespace: z.boolean().optional(),
        subdomain: z.string().optional(),
        terminationGracePeriodSeconds: z.int().optional(),
        tolerations: z.array(all.Toleration!).optional(),
        topologySpreadConstraints: listMap(
          z.array(all.TopologySpreadConstraint!),
          'topologyKey',
          'whenUnsatisfiable',
        ).optional(),
        volumes: listMap(z.array(all.Volume!), 'name').optional(),
      }),
    PodTemplateSpec: () => z.object({ metadata: all.ObjectMeta!.optional(), spec: all.PodSpec!.optional() }),
    PortworxVolumeSource: () =>
      z.object({ fsType: z.string().optional(), readOnly: z.boolean().optional(), volumeID: z.string() }),
    PreferredSchedulingTerm: () => z.object({ preference: all.NodeSelectorTerm!, weight: z.int32() }),
    Probe: () =>
      z.object({
        exec: all.ExecAction!.optional(),
        failureThreshold: z.int32().optional(),
        grpc: all.GRPCAction!.optional(),
        httpGet: all.HTTPGetAction!.optional(),
        initialDelaySeconds: z.int32().optional(),
        periodSeconds: z.int32().optional(),
        successThreshold: z.int32().optional(),
        tcpSocket: all.TCPSocketAction!.optional(),
        terminationGracePeriodSeconds: z.int().optional(),
        timeoutSeconds: z.int32().optional(),
      }),
    ProjectedVolumeSource: () =>
      z.object({ defaultMode: z.int32().optional(), sources: z.array(all.VolumeProjection!).optional() }),
    QuobyteVolumeSource: () =>
      z.object({
        group: z.string().optional(),
        readOnly: z.boolean().optional(),
        registry: z.string(),
        tenant: z.string().optional(),
        user: z.string().optional(),
        volume: z.string(),
      }),
    RBDVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        image: z.string(),
        keyring: z.string().optional(),
        monitors: z.array(z.string()),
        pool: z.string().optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!.optional(),
        user: z.string().optional(),
      }),
    ResourceClaim: () => z.object({ name: z.string(), request: z.string().optional() }),
    ResourceFieldSelector: () =>
      atomic(
        z.object({ containerName: z.string().optional(), divisor: all.Quantity!.optional(), resource: z.string() }),
      ),
    ResourceRequirements: () =>
      z.object({
        claims: listMap(z.array(all.ResourceClaim!), 'name').optional(),
        limits: z.record(z.string(), all.Quantity!).optional(),
        requests: z.record(z.string(), all.Quantity!).optional(),
      }),
    RollingUpdateDeployment: () =>
      z.object({ maxSurge: all.IntOrString!.optional(), maxUnavailable: all.IntOrString!.optional() }),
    SELinuxOptions: () =>
      z.object({
        level: z.string().optional(),
        role: z.string().optional(),
        type: z.string().optional(),
        user: z.string().optional(),
      }),
    ScaleIOVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        gateway: z.string(),
        protectionDomain: z.string().optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!,
        sslEnabled: z.boolean().optional(),
        storageMode: z.string().optional(),
        storagePool: z.string().optional(),
        system: z.string(),
        volumeName: z.string().optional(),
      }),
    SeccompProfile: () => z.object({ localhostProfile: z.string().optional(), type: z.string() }),
    SecretEnvSource: () => z.object({ name: z.string().optional(), optional: z.boolean().optional() }),
    SecretKeySelector: () =>
      atomic(z.object({ key: z.string(), name: z.string().optional(), optional: z.boolean().optional() })),
    SecretProjection: () =>
      z.object({
        items: z.array(all.KeyToPath!).optional(),
        name: z.string().optional(),
        optional: z.boolean().optional(),
      }),
    SecretVolumeSource: () =>
      z.object({
        defaultMode: z.int32().optional(),
        items: z.array(all.KeyToPath!).optional(),
        optional: z.boolean().optional(),
        secretName: z.string().optional(),
      }),
    SecurityContext: () =>
      z.object({
        allowPrivilegeEscalation: z.boolean().optional(),
        appArmorProfile: all.AppArmorProfile!.optional(),
        capabilities: all.Capabilities!.optional(),
        privileged: z.boolean().optional(),
        procMount: z.string().optional(),
        readOnlyRootFilesystem: z.boolean().optional(),
        runAsGroup: z.int().optional(),
        runAsNonRoot: z.boolean().optional(),
        runAsUser: z.int().optional(),
        seLinuxOptions: all.SELinuxOptions!.optional(),
        seccompProfile: all.SeccompProfile!.optional(),
        windowsOptions: all.WindowsSecurityContextOptions!.optional(),
      }),
    ServiceAccountTokenProjection: () =>
      z.object({ audience: z.string().optional(), expirationSeconds: z.int().optional(), path: z.string() }),
    ServicePort: () =>
      z.object({
        appProtocol: z.string().optional(),
        name: z.string().optional(),
        nodePort: z.int32().optional(),
        port: z.int32(),
        protocol: z.string().default('TCP'),
        targetPort: all.IntOrString!.optional(),
      }),
    ServiceSpec: () =>
      z.object({
        allocateLoadBalancerNodePorts: z.boolean().optional(),
        clusterIP: z.string().optional(),
        clusterIPs: z.array(z.string()).optional(),
        externalIPs: z.array(z.string()).optional(),
        externalName: z.string().optional(),
        externalTrafficPolicy: z.string().optional(),
        healthCheckNodePort: z.int32().optional(),
        internalTrafficPolicy: z.string().optional(),
        ipFamilies: z.array(z.string()).optional(),
        ipFamilyPolicy: z.string().optional(),
        loadBalancerClass: z.string().optional(),
        loadBalancerIP: z.string().optional(),
        loadBalancerSourceRanges: z.array(z.string()).optional(),
        ports: listMap(z.array(all.ServicePort!), 'port', 'protocol').optional(),
        publishNotReadyAddresses: z.boolean().optional(),
        selector: atomic(z.record(z.string(), z.string())).optional(),
        sessionAffinity: z.string().optional(),
        sessionAffinityConfig: all.SessionAffinityConfig!.optional(),
        trafficDistribution: z.string().optional(),
        type: z.string().optional(),
      }),
    SessionAffinityConfig: () => z.object({ clientIP: all.ClientIPConfig!.optional() }),
    SleepAction: () => z.object({ seconds: z.int() }),
    StorageOSVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        readOnly: z.boolean().optional(),
        secretRef: all.LocalObjectReference!.optional(),
        volumeName: z.string().optional(),
        volumeNamespace: z.string().optional(),
      }),
    SuccessPolicy: () => z.object({ rules: z.array(all.SuccessPolicyRule!) }),
    SuccessPolicyRule: () =>
      z.object({ succeededCount: z.int32().optional(), succeededIndexes: z.string().optional() }),
    Sysctl: () => z.object({ name: z.string(), value: z.string() }),
    TCPSocketAction: () => z.object({ host: z.string().optional(), port: all.IntOrString! }),
    Toleration: () =>
      z.object({
        effect: z.string().optional(),
        key: z.string().optional(),
        operator: z.string().optional(),
        tolerationSeconds: z.int().optional(),
        value: z.string().optional(),
      }),
    TopologySpreadConstraint: () =>
      z.object({
        labelSelector: all.LabelSelector!.optional(),
        matchLabelKeys: z.array(z.string()).optional(),
        maxSkew: z.int32(),
        minDomains: z.int32().optional(),
        nodeAffinityPolicy: z.string().optional(),
        nodeTaintsPolicy: z.string().optional(),
        topologyKey: z.string(),
        whenUnsatisfiable: z.string(),
      }),
    TypedLocalObjectReference: () =>
      atomic(z.object({ apiGroup: z.string().optional(), kind: z.string(), name: z.string() })),
    TypedObjectReference: () =>
      z.object({
        apiGroup: z.string().optional(),
        kind: z.string(),
        name: z.string(),
        namespace: z.string().optional(),
      }),
    Volume: () =>
      z.object({
        awsElasticBlockStore: all.AWSElasticBlockStoreVolumeSource!.optional(),
        azureDisk: all.AzureDiskVolumeSource!.optional(),
        azureFile: all.AzureFileVolumeSource!.optional(),
        cephfs: all.CephFSVolumeSource!.optional(),
        cinder: all.CinderVolumeSource!.optional(),
        configMap: all.ConfigMapVolumeSource!.optional(),
        csi: all.CSIVolumeSource!.optional(),
        downwardAPI: all.DownwardAPIVolumeSource!.optional(),
        emptyDir: all.EmptyDirVolumeSource!.optional(),
        ephemeral: all.EphemeralVolumeSource!.optional(),
        fc: all.FCVolumeSource!.optional(),
        flexVolume: all.FlexVolumeSource!.optional(),
        flocker: all.FlockerVolumeSource!.optional(),
        gcePersistentDisk: all.GCEPersistentDiskVolumeSource!.optional(),
        gitRepo: all.GitRepoVolumeSource!.optional(),
        glusterfs: all.GlusterfsVolumeSource!.optional(),
        hostPath: all.HostPathVolumeSource!.optional(),
        image: all.ImageVolumeSource!.optional(),
        iscsi: all.ISCSIVolumeSource!.optional(),
        name: z.string(),
        nfs: all.NFSVolumeSource!.optional(),
        persistentVolumeClaim: all.PersistentVolumeClaimVolumeSource!.optional(),
        photonPersistentDisk: all.PhotonPersistentDiskVolumeSource!.optional(),
        portworxVolume: all.PortworxVolumeSource!.optional(),
        projected: all.ProjectedVolumeSource!.optional(),
        quobyte: all.QuobyteVolumeSource!.optional(),
        rbd: all.RBDVolumeSource!.optional(),
        scaleIO: all.ScaleIOVolumeSource!.optional(),
        secret: all.SecretVolumeSource!.optional(),
        storageos: all.StorageOSVolumeSource!.optional(),
        vsphereVolume: all.VsphereVirtualDiskVolumeSource!.optional(),
      }),
    VolumeDevice: () => z.object({ devicePath: z.string(), name: z.string() }),
    VolumeMount: () =>
      z.object({
        mountPath: z.string(),
        mountPropagation: z.string().optional(),
        name: z.string(),
        readOnly: z.boolean().optional(),
        recursiveReadOnly: z.string().optional(),
        subPath: z.string().optional(),
        subPathExpr: z.string().optional(),
      }),
    VolumeProjection: () =>
      z.object({
        clusterTrustBundle: all.ClusterTrustBundleProjection!.optional(),
        configMap: all.ConfigMapProjection!.optional(),
        downwardAPI: all.DownwardAPIProjection!.optional(),
        podCertificate: all.PodCertificateProjection!.optional(),
        secret: all.SecretProjection!.optional(),
        serviceAccountToken: all.ServiceAccountTokenProjection!.optional(),
      }),
    VolumeResourceRequirements: () =>
      z.object({
        limits: z.record(z.string(), all.Quantity!).optional(),
        requests: z.record(z.string(), all.Quantity!).optional(),
      }),
    VsphereVirtualDiskVolumeSource: () =>
      z.object({
        fsType: z.string().optional(),
        storagePolicyID: z.string().optional(),
        storagePolicyName: z.string().optional(),
        volumePath: z.string(),
      }),
    WeightedPodAffinityTerm: () => z.object({ podAffinityTerm: all.PodAffinityTerm!, weight: z.int32() }),
    WindowsSecurityContextOptions: () =>
      z.object({
        gmsaCredentialSpec: z.string().optional(),
        gmsaCredentialSpecName: z.string().optional(),
        hostProcess: z.boolean().optional(),
        runAsUserName: z.string().optional(),
      }),
  };
}
