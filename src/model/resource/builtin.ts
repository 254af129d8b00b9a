// Written by "npm run kinds", from the API server's discovery.
import type * as k8s from '@kubernetes/client-node';
import { type BuiltIn, builtIn } from './wire.ts';

export const Binding: BuiltIn<'Binding', k8s.V1Binding> = builtIn('v1', 'Binding', 'bindings');
export const ComponentStatus: BuiltIn<'ComponentStatus', k8s.V1ComponentStatus> = builtIn(
  'v1',
  'ComponentStatus',
  'componentstatuses',
  'Cluster',
);
export const ConfigMap: BuiltIn<'ConfigMap', k8s.V1ConfigMap> = builtIn('v1', 'ConfigMap', 'configmaps');
export const Endpoints: BuiltIn<'Endpoints', k8s.V1Endpoints> = builtIn('v1', 'Endpoints', 'endpoints');
export const Event: BuiltIn<'Event', k8s.CoreV1Event> = builtIn('v1', 'Event', 'events');
export const LimitRange: BuiltIn<'LimitRange', k8s.V1LimitRange> = builtIn('v1', 'LimitRange', 'limitranges');
export const Namespace: BuiltIn<'Namespace', k8s.V1Namespace> = builtIn('v1', 'Namespace', 'namespaces', 'Cluster');
export const Node: BuiltIn<'Node', k8s.V1Node> = builtIn('v1', 'Node', 'nodes', 'Cluster');
export const PersistentVolumeClaim: BuiltIn<'PersistentVolumeClaim', k8s.V1PersistentVolumeClaim> = builtIn(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export const PersistentVolume: BuiltIn<'PersistentVolume', k8s.V1PersistentVolume> = builtIn(
  'v1',
  'PersistentVolume',
  'persistentvolumes',
  'Cluster',
);
export const Pod: BuiltIn<'Pod', k8s.V1Pod> = builtIn('v1', 'Pod', 'pods');
export const PodTemplate: BuiltIn<'PodTemplate', k8s.V1PodTemplate> = builtIn('v1', 'PodTemplate', 'podtemplates');
export const ReplicationController: BuiltIn<'ReplicationController', k8s.V1ReplicationController> = builtIn(
  'v1',
  'ReplicationController',
  'replicationcontrollers',
);
export const ResourceQuota: BuiltIn<'ResourceQuota', k8s.V1ResourceQuota> = builtIn(
  'v1',
  'ResourceQuota',
  'resourcequotas',
);
export const Secret: BuiltIn<'Secret', k8s.V1Secret> = builtIn('v1', 'Secret', 'secrets');
export const ServiceAccount: BuiltIn<'ServiceAccount', k8s.V1ServiceAccount> = builtIn(
  'v1',
  'ServiceAccount',
  'serviceaccounts',
);
export const Service: BuiltIn<'Service', k8s.V1Service> = builtIn('v1', 'Service', 'services');
export const MutatingWebhookConfiguration: BuiltIn<'MutatingWebhookConfiguration', k8s.V1MutatingWebhookConfiguration> =
  builtIn(
    'admissionregistration.k8s.io/v1',
    'MutatingWebhookConfiguration',
    'mutatingwebhookconfigurations',
    'Cluster',
  );
export const ValidatingAdmissionPolicy: BuiltIn<'ValidatingAdmissionPolicy', k8s.V1ValidatingAdmissionPolicy> = builtIn(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
  'Cluster',
);
export const ValidatingAdmissionPolicyBinding: BuiltIn<
  'ValidatingAdmissionPolicyBinding',
  k8s.V1ValidatingAdmissionPolicyBinding
> = builtIn(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
  'Cluster',
);
export const ValidatingWebhookConfiguration: BuiltIn<
  'ValidatingWebhookConfiguration',
  k8s.V1ValidatingWebhookConfiguration
> = builtIn(
  'admissionregistration.k8s.io/v1',
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
  'Cluster',
);
export const CustomResourceDefinition: BuiltIn<'CustomResourceDefinition', k8s.V1CustomResourceDefinition> = builtIn(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  'Cluster',
);
export const APIService: BuiltIn<'APIService', k8s.V1APIService> = builtIn(
  'apiregistration.k8s.io/v1',
  'APIService',
  'apiservices',
  'Cluster',
);
export const ControllerRevision: BuiltIn<'ControllerRevision', k8s.V1ControllerRevision> = builtIn(
  'apps/v1',
  'ControllerRevision',
  'controllerrevisions',
);
export const DaemonSet: BuiltIn<'DaemonSet', k8s.V1DaemonSet> = builtIn('apps/v1', 'DaemonSet', 'daemonsets');
export const Deployment: BuiltIn<'Deployment', k8s.V1Deployment> = builtIn('apps/v1', 'Deployment', 'deployments');
export const ReplicaSet: BuiltIn<'ReplicaSet', k8s.V1ReplicaSet> = builtIn('apps/v1', 'ReplicaSet', 'replicasets');
export const StatefulSet: BuiltIn<'StatefulSet', k8s.V1StatefulSet> = builtIn('apps/v1', 'StatefulSet', 'statefulsets');
export const SelfSubjectReview: BuiltIn<'SelfSubjectReview', k8s.V1SelfSubjectReview> = builtIn(
  'authentication.k8s.io/v1',
  'SelfSubjectReview',
  'selfsubjectreviews',
  'Cluster',
);
export const TokenReview: BuiltIn<'TokenReview', k8s.V1TokenReview> = builtIn(
  'authentication.k8s.io/v1',
  'TokenReview',
  'tokenreviews',
  'Cluster',
);
export const LocalSubjectAccessReview: BuiltIn<'LocalSubjectAccessReview', k8s.V1LocalSubjectAccessReview> = builtIn(
  'authorization.k8s.io/v1',
  'LocalSubjectAccessReview',
  'localsubjectaccessreviews',
);
export const SelfSubjectAccessReview: BuiltIn<'SelfSubjectAccessReview', k8s.V1SelfSubjectAccessReview> = builtIn(
  'authorization.k8s.io/v1',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
  'Cluster',
);
export const SelfSubjectRulesReview: BuiltIn<'SelfSubjectRulesReview', k8s.V1SelfSubjectRulesReview> = builtIn(
  'authorization.k8s.io/v1',
  'SelfSubjectRulesReview',
  'selfsubjectrulesreviews',
  'Cluster',
);
export const SubjectAccessReview: BuiltIn<'SubjectAccessReview', k8s.V1SubjectAccessReview> = builtIn(
  'authorization.k8s.io/v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
  'Cluster',
);
export const HorizontalPodAutoscaler: BuiltIn<'HorizontalPodAutoscaler', k8s.V2HorizontalPodAutoscaler> = builtIn(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  'horizontalpodautoscalers',
);
export const CronJob: BuiltIn<'CronJob', k8s.V1CronJob> = builtIn('batch/v1', 'CronJob', 'cronjobs');
export const Job: BuiltIn<'Job', k8s.V1Job> = builtIn('batch/v1', 'Job', 'jobs');
export const CertificateSigningRequest: BuiltIn<'CertificateSigningRequest', k8s.V1CertificateSigningRequest> = builtIn(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
  'certificatesigningrequests',
  'Cluster',
);
export const Lease: BuiltIn<'Lease', k8s.V1Lease> = builtIn('coordination.k8s.io/v1', 'Lease', 'leases');
export const EndpointSlice: BuiltIn<'EndpointSlice', k8s.V1EndpointSlice> = builtIn(
  'discovery.k8s.io/v1',
  'EndpointSlice',
  'endpointslices',
);
export const FlowSchema: BuiltIn<'FlowSchema', k8s.V1FlowSchema> = builtIn(
  'flowcontrol.apiserver.k8s.io/v1',
  'FlowSchema',
  'flowschemas',
  'Cluster',
);
export const PriorityLevelConfiguration: BuiltIn<'PriorityLevelConfiguration', k8s.V1PriorityLevelConfiguration> =
  builtIn('flowcontrol.apiserver.k8s.io/v1', 'PriorityLevelConfiguration', 'prioritylevelconfigurations', 'Cluster');
export const IngressClass: BuiltIn<'IngressClass', k8s.V1IngressClass> = builtIn(
  'networking.k8s.io/v1',
  'IngressClass',
  'ingressclasses',
  'Cluster',
);
export const Ingress: BuiltIn<'Ingress', k8s.V1Ingress> = builtIn('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const IPAddress: BuiltIn<'IPAddress', k8s.V1IPAddress> = builtIn(
  'networking.k8s.io/v1',
  'IPAddress',
  'ipaddresses',
  'Cluster',
);
export const NetworkPolicy: BuiltIn<'NetworkPolicy', k8s.V1NetworkPolicy> = builtIn(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'networkpolicies',
);
export const ServiceCIDR: BuiltIn<'ServiceCIDR', k8s.V1ServiceCIDR> = builtIn(
  'networking.k8s.io/v1',
  'ServiceCIDR',
  'servicecidrs',
  'Cluster',
);
export const RuntimeClass: BuiltIn<'RuntimeClass', k8s.V1RuntimeClass> = builtIn(
  'node.k8s.io/v1',
  'RuntimeClass',
  'runtimeclasses',
  'Cluster',
);
export const PodDisruptionBudget: BuiltIn<'PodDisruptionBudget', k8s.V1PodDisruptionBudget> = builtIn(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export const ClusterRoleBinding: BuiltIn<'ClusterRoleBinding', k8s.V1ClusterRoleBinding> = builtIn(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  'clusterrolebindings',
  'Cluster',
);
export const ClusterRole: BuiltIn<'ClusterRole', k8s.V1ClusterRole> = builtIn(
  'rbac.authorization.k8s.io/v1',
  'ClusterRole',
  'clusterroles',
  'Cluster',
);
export const RoleBinding: BuiltIn<'RoleBinding', k8s.V1RoleBinding> = builtIn(
  'rbac.authorization.k8s.io/v1',
  'RoleBinding',
  'rolebindings',
);
export const Role: BuiltIn<'Role', k8s.V1Role> = builtIn('rbac.authorization.k8s.io/v1', 'Role', 'roles');
export const DeviceClass: BuiltIn<'DeviceClass', k8s.V1DeviceClass> = builtIn(
  'resource.k8s.io/v1',
  'DeviceClass',
  'deviceclasses',
  'Cluster',
);
export const ResourceClaim: BuiltIn<'ResourceClaim', k8s.ResourceV1ResourceClaim> = builtIn(
  'resource.k8s.io/v1',
  'ResourceClaim',
  'resourceclaims',
);
export const ResourceClaimTemplate: BuiltIn<'ResourceClaimTemplate', k8s.V1ResourceClaimTemplate> = builtIn(
  'resource.k8s.io/v1',
  'ResourceClaimTemplate',
  'resourceclaimtemplates',
);
export const ResourceSlice: BuiltIn<'ResourceSlice', k8s.V1ResourceSlice> = builtIn(
  'resource.k8s.io/v1',
  'ResourceSlice',
  'resourceslices',
  'Cluster',
);
export const PriorityClass: BuiltIn<'PriorityClass', k8s.V1PriorityClass> = builtIn(
  'scheduling.k8s.io/v1',
  'PriorityClass',
  'priorityclasses',
  'Cluster',
);
export const CSIDriver: BuiltIn<'CSIDriver', k8s.V1CSIDriver> = builtIn(
  'storage.k8s.io/v1',
  'CSIDriver',
  'csidrivers',
  'Cluster',
);
export const CSINode: BuiltIn<'CSINode', k8s.V1CSINode> = builtIn(
  'storage.k8s.io/v1',
  'CSINode',
  'csinodes',
  'Cluster',
);
export const CSIStorageCapacity: BuiltIn<'CSIStorageCapacity', k8s.V1CSIStorageCapacity> = builtIn(
  'storage.k8s.io/v1',
  'CSIStorageCapacity',
  'csistoragecapacities',
);
export const StorageClass: BuiltIn<'StorageClass', k8s.V1StorageClass> = builtIn(
  'storage.k8s.io/v1',
  'StorageClass',
  'storageclasses',
  'Cluster',
);
export const VolumeAttachment: BuiltIn<'VolumeAttachment', k8s.V1VolumeAttachment> = builtIn(
  'storage.k8s.io/v1',
  'VolumeAttachment',
  'volumeattachments',
  'Cluster',
);
export const VolumeAttributesClass: BuiltIn<'VolumeAttributesClass', k8s.V1VolumeAttributesClass> = builtIn(
  'storage.k8s.io/v1',
  'VolumeAttributesClass',
  'volumeattributesclasses',
  'Cluster',
);
