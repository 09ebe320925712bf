import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import lessonSchema from '../../../schemas/lesson.schema.json' with { type: 'json' };
import registrySchema from '../../../schemas/registry.schema.json' with { type: 'json' };
import skillSchema from '../../../schemas/skill.schema.json' with { type: 'json' };
import { createTarball } from '../../format/archive.ts';
import { discoverItems } from '../../format/discovery/discover.ts';
import { LessonsError } from '../../format/errors.ts';
import { getPackageDirectory } from '../../home/package.ts';
import { readText, tryLstat, tryStat } from '../../home/read-file.ts';
import { REGISTRY_CONFIG } from '../../lint/levels.ts';
import { createDirectorySnapshot } from '../../sources/directory/directory-snapshot.ts';
import { runGit, tryRunGit } from '../../sources/git/subprocess.ts';
import { CONTRIBUTING, EXAMPLE_LESSON, EXAMPLE_SKILL, PULL_REQUEST_TEMPLATE } from './documents.ts';
import { ORIGIN_FILE, parseToolSpec } from './tool-source.ts';
import { renderActionsWorkflow, renderGitlabPipeline, type WorkflowOptions } from './workflows.ts';

export const FORGES = ['github', 'gitea', 'gitlab'] as const;
export type ForgeName = (typeof FORGES)[number];

export interface InitResult {
  dir: string;
  tool: string;
  created: string[];
  /** Files that were there already, and are as they were. */
  kept: string[];
  warnings: string[];
}

const PACKAGE_TARBALL = '.ci/lessons.tgz';

const EXAMPLES = {
  'registry/lessons/shell/chmod-777.md': EXAMPLE_LESSON,
  'registry/skills/write-a-lesson/SKILL.md': EXAMPLE_SKILL,
};

const formatJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
const getSchemaPath = (name: string): string => `.vscode/${name}.schema.json`;

/** Writes the files of a new registry that do not exist in `dir`, and creates its git repository if it has none. */
export async function writeScaffold(
  dir: string,
  { forge, tool: rawTool, site = false }: { forge?: ForgeName; tool?: string; site?: boolean },
): Promise<InitResult> {
  const forges = forge ? [forge] : FORGES;
  const source =
    rawTool === undefined ? readText(join(getPackageDirectory(), 'dist', ORIGIN_FILE)) : parseToolSpec(rawTool);
  const tool = source || `./${PACKAGE_TARBALL}`;
  if (source?.startsWith('./') && !tryStat(join(dir, tool))?.isFile())
    throw new LessonsError('not-found', `There is no ${tool} in ${dir}`, {
      hint: 'Put the tarball there, and commit it.',
    });

  mkdirSync(dir, { recursive: true });
  const prefix = await tryRunGit(['rev-parse', '--show-prefix'], { cwd: dir });
  // Git 3 would choose SHA-256, which cannot be synced from a server.
  if (prefix === undefined)
    await runGit(['init', '--quiet', '--initial-branch=main', '--object-format=sha1'], { cwd: dir });
  // Beside items in another layout, the examples would be the only ones that count.
  const hasItems = (await discoverItems(createDirectorySnapshot(dir))).found.length > 0;
  const result: InitResult = { dir, tool, created: [], kept: [], warnings: [] };
  const files: Record<string, string | Uint8Array> = {
    ...(!hasItems && EXAMPLES),
    ...renderScaffold(forges, { tool, site }),
  };
  if (!source) {
    files[PACKAGE_TARBALL] = await packRunningPackage();
    result.warnings.push(
      `This copy of lessons has no source that CI can reach, so ${PACKAGE_TARBALL} holds it. Commit that too, or name a source with --tool.`,
    );
  }
  for (const [path, text] of Object.entries(files)) {
    const file = join(dir, path);
    const exists = tryLstat(file) !== undefined;
    (exists ? result.kept : result.created).push(path);
    if (!exists) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
    } else if (path.endsWith('.yml') && readText(file)?.replaceAll('\r\n', '\n') !== text) {
      result.warnings.push(`${path} differs from what init would write. To replace it, delete it and run init again.`);
    }
  }
  if (prefix)
    result.warnings.push(`A forge reads CI files only at the top of a repository, and these are in ${prefix}.`);
  if (site && forges.includes('gitea')) result.warnings.push('Gitea has no Pages, so its workflow deploys no site.');
  return result;
}

/** The files of a new registry other than its items, by path. */
function renderScaffold(forges: readonly ForgeName[], options: WorkflowOptions): Record<string, string> {
  const byForge: Record<ForgeName, Record<string, string>> = {
    github: {
      '.github/workflows/registry.yml': renderActionsWorkflow('github', options),
      '.github/pull_request_template.md': PULL_REQUEST_TEMPLATE,
    },
    gitea: {
      '.gitea/workflows/registry.yml': renderActionsWorkflow('gitea', options),
      '.gitea/pull_request_template.md': PULL_REQUEST_TEMPLATE,
    },
    gitlab: {
      '.gitlab-ci.yml': renderGitlabPipeline(options),
      '.gitlab/merge_request_templates/Default.md': PULL_REQUEST_TEMPLATE,
    },
  };
  return {
    'CONTRIBUTING.md': CONTRIBUTING,
    [REGISTRY_CONFIG]: formatJson({ $schema: `./${getSchemaPath('registry')}`, rules: {} }),
    '.vscode/settings.json': formatJson({
      'files.associations': { [REGISTRY_CONFIG]: 'jsonc' },
      'yaml.schemas': {
        [`./${getSchemaPath('lesson')}`]: '**/lessons/**/*.md',
        [`./${getSchemaPath('skill')}`]: '**/SKILL.md',
      },
    }),
    [getSchemaPath('lesson')]: formatJson(lessonSchema),
    [getSchemaPath('skill')]: formatJson(skillSchema),
    [getSchemaPath('registry')]: formatJson(registrySchema),
    ...Object.fromEntries(forges.flatMap((forge) => Object.entries(byForge[forge]))),
  };
}

/** Returns the running package as an npm tarball of the files that CI needs. Bytecode is machine-specific and is omitted. */
function packRunningPackage(): Promise<Uint8Array> {
  const root = getPackageDirectory();
  const bundled = ['dist', 'dist/site'].flatMap((directory) =>
    readdirSync(join(root, directory), { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => `${directory}/${name}`),
  );
  const paths = ['package.json', 'LICENSE', ...bundled.sort()];
  return createTarball(paths.map((path) => ({ path: `package/${path}`, data: readFileSync(join(root, path)) })));
}
