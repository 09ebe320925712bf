// Usage: npm run bench -- [SECTION…]. With no section it times the main commands; `all` runs every section.
// LESSONS_DATA names the directory of public skills, lessons, queries and commands, which some sections need.
import { cpus } from 'node:os';
import { getDefaultCorpora, LARGE_CORPUS, measureCommands } from './commands.ts';

const dataDirectory = process.env.LESSONS_DATA;
delete process.env.NODE_EXTRA_CA_CERTS; // It slows Node startup, which would lower every ratio to the baseline.

const SECTIONS = {
  commands: { run: () => measureCommands(getDefaultCorpora(dataDirectory)) },
  large: { run: () => measureCommands(LARGE_CORPUS) },
  sync: { run: async () => (await import('./sync.ts')).measureSync(dataDirectory) },
  scale: { run: async () => (await import('./scale.ts')).measureScale(dataDirectory) },
  changes: { run: async () => (await import('./changes.ts')).measureChanges() },
  operations: { run: async () => (await import('./operations.ts')).measureOperations(dataDirectory) },
  hooks: { run: async () => (await import('./hooks.ts')).measureHooks() },
  usage: { run: async () => (await import('./usage.ts')).measureUsage() },
  site: { needsData: true, run: async () => (await import('./site.ts')).measureSite(dataDirectory) },
  capture: { run: async () => (await import('./capture.ts')).measureCapture(dataDirectory) },
  quality: { needsData: true, run: async () => (await import('./quality.ts')).measureQuality(dataDirectory) },
  recall: { needsData: true, run: async () => (await import('./recall.ts')).measureRecall(dataDirectory) },
  redaction: { needsData: true, run: async () => (await import('./redaction.ts')).measureRedaction(dataDirectory) },
  guards: { needsData: true, run: async () => (await import('./guards.ts')).measureGuards(dataDirectory) },
  noise: { needsData: true, run: async () => (await import('./noise.ts')).measureNoise(dataDirectory) },
};

const requested = process.argv.slice(2);
const defaultSections = dataDirectory ? ['commands', 'quality'] : ['commands'];
const names = requested.includes('all') ? Object.keys(SECTIONS) : requested.length > 0 ? requested : defaultSections;
console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${dataDirectory ? 'public' : 'generated'} skills`,
);
for (const name of names) {
  if (!SECTIONS[name]) throw new Error(`Choose among: all, ${Object.keys(SECTIONS).join(', ')}`);
  console.log(`\n## ${name}\n`);
  console.log(SECTIONS[name].needsData && !dataDirectory ? 'Skipped: set LESSONS_DATA.' : await SECTIONS[name].run());
}
