import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { SlowestFirstSequencer } from './test/support/sequencer.ts';

const setupFiles = ['test/support/setup.ts'];

export default defineConfig({
  test: {
    // The default is one fewer than the CPU count, but a worker often waits for a timer or a child process.
    // The projects do not extend this config, because an inherited `maxWorkers` would override `--maxWorkers`.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowestFirstSequencer },
    projects: [
      {
        test: {
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: ['test/real/**'],
          globalSetup: ['test/support/global-setup.ts'],
          setupFiles,
          testTimeout: 60_000,
          hookTimeout: 60_000,
          // Each worker loads and optimizes the source once. setup.ts resets shared state between files.
          isolate: false,
        },
      },
      {
        test: {
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          setupFiles,
          testTimeout: 300_000,
          hookTimeout: 600_000,
          // Each file also runs servers, hosts or a browser.
          maxWorkers: Math.ceil(availableParallelism() / 2),
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
