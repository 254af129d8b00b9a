import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { files } from './credentials.ts';

export interface KubectlResult {
  stdout: string;
  stderr: string;
  exitCode: number;
}

/** Runs kubectl against the sandbox in `directory`, away from the user's kubeconfig, preferences and cache. */
export function runKubectl(path: string, directory: string, args: string[], input?: string): Promise<KubectlResult> {
  const env = {
    ...process.env,
    KUBECACHEDIR: join(directory, 'kubectl-cache'),
    KUBERC: 'off',
  };
  // With KUBECONFIG, a stopped sandbox's missing file would send kubectl to whatever cluster this runs in.
  const kubeconfig = `--kubeconfig=${join(directory, files.kubeconfig)}`;
  return new Promise((resolve, reject) => {
    const child = execFile(path, [kubeconfig, ...args], { env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const exitCode = error ? error.code : 0;
      if (typeof exitCode === 'number') resolve({ stdout, stderr, exitCode });
      else reject(error);
    });
    // kubectl may exit without reading its input, and its exit code then tells why.
    child.stdin?.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || reject(error)).end(input);
  });
}
