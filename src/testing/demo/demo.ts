import type { Controller } from '../../model/controller/controller.ts';
import type { ClusterObjects } from '../objects.ts';

export interface DemoContext {
  /** An empty folder for files that the controllers read. It is removed when the demo ends. */
  directory: string;
  /** Whatever the demo starts is stopped through this. */
  cleanup: AsyncDisposableStack;
  /** From `--clouds FILE --cloud NAME`: a real OpenStack cloud, to use in place of a simulated one. */
  cloud?: { file: string; name: string } | undefined;
}

export interface Hint {
  /** What the command shows or causes, in a few words. */
  purpose: string;
  /** What follows `kubectl`, quoted for a POSIX shell. */
  kubectl: string;
}

/** What a built-in controller needs around it to be tried in the sandbox, where a simulated kubelet always runs. */
export interface Demo {
  /** CRDs beyond those of the controllers and the stand-ins. One of the same name as theirs replaces it. */
  crds?: readonly object[];
  /** Controllers that play the neighbouring operators. They run on a queue of their own, and are not shown. */
  standIns?: readonly Controller[];
  /** What is not real, as short names such as "cert-manager". */
  simulated?: readonly string[];
  /** Environment variables, for the controllers and the stand-ins. */
  settings?: Readonly<Record<string, string>>;
  /** Whole objects, applied in order once the controllers run. Without a namespace they go to `default`. */
  samples: readonly object[];
  /** Polled until the samples have reached the state that the hints speak of. */
  isReady(cluster: ClusterObjects): Promise<boolean>;
  hints: readonly Hint[];
}

/** The default export of `src/controllers/NAME/demo/index.ts`. It is called before the sandbox starts. */
export type PrepareDemo = (context: DemoContext) => Demo | Promise<Demo>;
