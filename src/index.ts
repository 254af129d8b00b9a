export type { AdmissionContext, Draft } from './model/controller/admission.ts';
export { type ExecOptions, type ExecResult, scaleOf, TokenRequest } from './model/controller/calls.ts';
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
} from './model/controller/context.ts';
export type { AdmissionContextOf, ContextOf, EventContextOf, StatusContextOf } from './model/controller/context-of.ts';
export { type Controller, defineController, type Unvalidated } from './model/controller/controller.ts';
export type { SourceContext, StartContext } from './model/controller/life.ts';
export { done, type Outcome, type Result, waiting } from './model/controller/outcome.ts';
export { allow, type PolicyRule } from './model/controller/permissions.ts';
export type { EventContext, PushedEvent } from './model/controller/pushed-events.ts';
export { reportReady } from './model/controller/ready.ts';
export { createSteps, StepError, type Steps, type StepsOptions } from './model/controller/steps.ts';
export { defineTask, type TaskContext } from './model/controller/task.ts';
export {
  type Counter,
  defineCounter,
  defineGauge,
  defineHistogram,
  type Gauge,
  type Histogram,
} from './toolkit/metrics.ts';
export { asRead } from './toolkit/outbound/as-read.ts';
export { type HostPolicy, hostList, OutboundError } from './toolkit/outbound/policy.ts';
export type { TlsOptions } from './toolkit/outbound/pools.ts';
export { guardedRequest, type OutboundRequest, type OutboundResponse } from './toolkit/outbound/request.ts';
export { updateBundle } from './toolkit/pki/bundle.ts';
export { type CertificateInfo, type KeyPair, readCertificates } from './toolkit/pki/certificate.ts';
export type { CaRequest, CertificateRequest } from './toolkit/pki/issue.ts';
export { ensureCa, ensureCertificate, type Ensured } from './toolkit/pki/rotation.ts';
export * from './model/resource/builtin.ts';
export type { Wire } from './model/resource/wire.ts';
export {
  type Condition,
  conditionSchema,
  findCondition,
  stampCondition,
  timestamp,
} from './model/resource/conditions.ts';
export { digest } from './model/resource/digest.ts';
export type { Duration } from './model/resource/duration.ts';
export { ApiError, messageOf, ReconcileError } from './model/resource/errors.ts';
export { formatGoDuration, parseGoDuration } from './toolkit/go-duration.ts';
export { parseJson, toJson } from './model/resource/json.ts';
export {
  crdNameOf,
  defineKind,
  ignoreStatus,
  type InputOf,
  type Kind,
  type ObjectOf,
  type Scope,
  select,
} from './model/resource/kind.ts';
export {
  isRecord,
  type KubeObject,
  type Manifest,
  type Metadata,
  type ObjectName,
  oldestFirst,
} from './model/resource/object.ts';
export { schemas } from './model/resource/kubernetes-schemas.ts';
export { atomic, listMap, listSet } from './model/resource/list-types.ts';
export { controllerOf, controllerReference } from './model/resource/ownership.ts';
export { ageColumn, type Column, defineResource, readyColumn, type Resource } from './model/resource/resource.ts';
export { type CelRule, immutable, withRules } from './model/resource/rules.ts';
export { withOlderVersions } from './model/resource/versions/versions.ts';
export { secretValues } from './model/resource/secret.ts';
export type { Fields, Labels, LabelSelector, Selector } from './model/resource/selector.ts';
export { parseYaml, toYaml, YamlError } from './toolkit/yaml.ts';
