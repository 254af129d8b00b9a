// Builds dist/. Libraries are bundled, which halves the time that a worker takes to start.
/// <reference types="node" />
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/**
 * Two libraries load everything they have through their index, at every start. These stand in for it: client-node's
 * lists every generated API class, and undici's brings fetch, WebSockets, caches and mocks.
 * @type {import('esbuild').Plugin}
 */
const slimIndexes = {
  name: 'slim-indexes',
  setup(esbuild) {
    esbuild.onLoad({ filter: /@kubernetes.client-node.dist.gen.index\.js$/ }, () => ({
      contents: `
        export { createConfiguration } from './configuration.js';
        export { ServerConfiguration } from './servers.js';`,
    }));
    esbuild.onLoad({ filter: /node_modules.undici.index\.js$/ }, () => ({
      contents: `
        import request from './lib/api/api-request.js';
        import Dispatcher from './lib/dispatcher/dispatcher.js';
        Dispatcher.prototype.request = request;
        export { default as Agent } from './lib/dispatcher/agent.js';
        export { default as Pool } from './lib/dispatcher/pool.js';
        export { default as ProxyAgent } from './lib/dispatcher/proxy-agent.js';
        // Only client-node's own HTTP client names it, and that is never called.
        export const fetch = undefined;`,
    }));
  },
};

/**
 * An `import` of one of Node's modules calls each of its lazy getters, and so loads WebSocket, fetch and Web Crypto at
 * every start. A `require` does not.
 * @type {import('esbuild').Plugin}
 */
const requiredBuiltins = {
  name: 'required-builtins',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'builtin', sideEffects: false } : undefined,
    );
    esbuild.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const engine = await build({
  absWorkingDir: process.cwd(),
  metafile: true,
  entryPoints: {
    evenkeel: 'src/cli/evenkeel.ts',
    'dev-thread': 'src/cli/dev-thread.ts',
    index: 'src/index.ts',
    engine: 'src/engine/index.ts',
    testing: 'src/testing/index.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  // Node keeps a module's text in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  mainFields: ['module', 'main'],
  // Authors' schemas and ours must come from one zod. The others are large, seldom loaded, and read files of their own.
  external: ['zod', '@opentelemetry/sdk-node', '@bull-board/*'],
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  plugins: [slimIndexes, requiredBuiltins],
  logLevel: 'warning',
});

const dashboard = await build({
  absWorkingDir: process.cwd(),
  metafile: true,
  entryPoints: {
    index: 'src/dashboard/index.html',
    'assets/main': 'src/dashboard/main.tsx',
    'assets/style': 'src/dashboard/style.css',
    'assets/icon': 'src/dashboard/icon.svg',
  },
  outdir: 'dist/dashboard',
  bundle: true,
  minify: true,
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
  logLevel: 'warning',
});

writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor([engine.metafile, dashboard.metafile]));

if (!process.argv.includes('--no-types')) {
  execFileSync('npx', ['--no', '--', 'tsc', '--project', 'tsconfig.types.json'], { stdio: 'inherit' });
}
