// The tests that need Chromium or promtool on PATH: npm test -- --config test/dashboard/tools/vitest.config.ts
import { defineConfig } from 'vitest/config';
import base from '../../../vitest.config.ts';

export default defineConfig({ ...base, test: { ...base.test, include: ['test/dashboard/tools/*.check.ts'] } });
