// Builds dist/. The `dependencies` in package.json are installed beside it. Every other library is bundled, which halves
// the time that a worker takes to start and keeps the install small.
/// <reference types="node" />
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { writeDeclarations } from './declarations.mjs';
import { bundledFolders, refuseInstalledCopies } from './libraries.mjs';
import { noticesFor } from './notices.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/**
 * client-node's kubeconfig reader imports an index of every generated API class, and uses none of them. Its package does
 * not say that its modules have no side effects, so this does, which lets the bundler leave the unused ones out.
 * @type {import('esbuild').Plugin}
 */
const unusedApiClasses = {
  name: 'unused-api-classes',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      /@kubernetes.client-node.dist.gen/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
  },
};

/**
 * An `import` of one of Node's modules calls each of its lazy getters, and so loads WebSocket, fetch and Web Crypto at
 * every start. A `require` does not. Each importer gets its own, as a shared one would be one more file to load.
 * @type {import('esbuild').Plugin}
 */
const requiredBuiltins = {
  name: 'required-builtins',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind, importer }) =>
      kind === 'import-statement' && isBuiltin(path)
        ? { path, namespace: 'builtin', suffix: `?${encodeURIComponent(relative('.', importer))}`, sideEffects: false }
        : undefined,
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
    'lease-thread': 'src/queue/lease-thread.ts',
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
  // Among them is @grpc/grpc-js, which OpenTelemetry's exporter requires in a way that no bundler follows.
  external: Object.keys(manifest.dependencies),
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  plugins: [unusedApiClasses, requiredBuiltins],
  logLevel: 'warning',
});

const dashboard = await build({
  absWorkingDir: process.cwd(),
  metafile: true,
  entryPoints: {
    index: 'src/dashboard/index.html',
    'assets/main': 'src/dashboard/main.tsx',
    'assets/board': 'src/dashboard/board.ts',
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

// Bull Board's server is bundled, and reads its page from files.
const BOARD_PAGE = 'node_modules/@bull-board/ui';
cpSync(`${BOARD_PAGE}/dist`, 'dist/bull-board/dist', { recursive: true });
// Its page asks an outside host for a font.
const boardTemplate = readFileSync(`${BOARD_PAGE}/dist/index.ejs`, 'utf8');
writeFileSync('dist/bull-board/dist/index.ejs', boardTemplate.replaceAll(/<link [^>]*href="https:[^>]*>/g, ''));

const bundled = [...bundledFolders([engine.metafile, dashboard.metafile]), BOARD_PAGE];
refuseInstalledCopies(bundled);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(bundled));

if (!process.argv.includes('--no-types')) writeDeclarations('dist/types');
