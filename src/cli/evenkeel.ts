#!/usr/bin/env node
// Nothing else may be imported statically here: it would be compiled before the cache is on.
import nodeModule from 'node:module';

if (Number.parseInt(process.versions.node) < 24) {
  console.error(`evenkeel: Node ${process.versions.node} is too old. Use Node 24 or later.`);
  process.exit(1);
}
nodeModule.enableCompileCache();
await import('./main.ts');
