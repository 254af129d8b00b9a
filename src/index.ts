export type { AdmissionContext, Draft } from './authoring/admission.ts';
export type {
  ApplyOptions,
  ApplyResult,
  Cascade,
  Context,
  DeleteOptions,
  ListOptions,
  Reader,
  StatusContext,
  Target,
} from './authoring/context.ts';
export type { AdmissionContextOf, ContextOf, EventContextOf, StatusContextOf } from './authoring/context-of.ts';
export { type Controller, defineController, type Unvalidated } from './authoring/controller.ts';
export { done, type Outcome, type Result, waiting } from './authoring/outcome.ts';
export { allow, type PolicyRule } from './authoring/permissions.ts';
export type { EventContext, PushedEvent } from './authoring/pushed-events.ts';
export { reportReady } from './authoring/ready.ts';
export { createSteps, StepError, type Steps, type StepsOptions } from './authoring/steps.ts';
export { asRead } from './outbound/as-read.ts';
export { type HostPolicy, hostList, OutboundError } from './outbound/policy.ts';
export type { TlsOptions } from './outbound/pools.ts';
export { guardedRequest, type OutboundRequest, type OutboundResponse } from './outbound/request.ts';
export { updateBundle } from './pki/bundle.ts';
export { type CertificateInfo, type KeyPair, readCertificates } from './pki/certificate.ts';
export type { CaRequest, CertificateRequest } from './pki/issue.ts';
export { ensureCa, ensureCertificate, type Ensured } from './pki/rotation.ts';
export {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CronJob,
  CustomResourceDefinition,
  DaemonSet,
  Deployment,
  Event,
  Ingress,
  Job,
  MutatingWebhookConfiguration,
  Namespace,
  NetworkPolicy,
  PersistentVolumeClaim,
  Pod,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
  ValidatingWebhookConfiguration,
  type Wire,
} from './resource/builtin.ts';
export { type Condition, conditionSchema, findCondition, stampCondition, timestamp } from './resource/conditions.ts';
export { digest } from './resource/digest.ts';
export type { Duration } from './resource/duration.ts';
export { ApiError, messageOf, ReconcileError } from './resource/errors.ts';
export { formatGoDuration, parseGoDuration } from './resource/go-duration.ts';
export { parseJson, toJson } from './resource/json.ts';
export {
  crdNameOf,
  defineKind,
  ignoreStatus,
  type InputOf,
  type Kind,
  type ObjectOf,
  type Scope,
} from './resource/kind.ts';
export {
  isRecord,
  type KubeObject,
  type Manifest,
  type Metadata,
  type ObjectName,
  oldestFirst,
} from './resource/object.ts';
export { controllerOf, controllerReference } from './resource/ownership.ts';
export { ageColumn, type Column, defineResource, readyColumn, type Resource } from './resource/resource.ts';
export { secretValues } from './resource/secret.ts';
export { parseYaml, toYaml, YamlError } from './resource/yaml.ts';
